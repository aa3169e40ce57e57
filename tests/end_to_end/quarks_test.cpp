// The quark steps together, with the files that they read and write.
#include <hdf5.h>

#include <complex>

#include "kernels/formats/byte_order.h"
#include "tests/end_to_end/harness.h"

namespace quarry::test {
namespace {

constexpr const char* kSpectrumJob = R"(
[generate]
lattice = [4, 4, 4, 8]
beta = 5.7
thermalize = 4
[[step]]
kind = "photon"
file = "photon.bin"
[[step]]
kind = "invert"
name = "up"
fermion = { action = "hisq", charge = 0.2 }
masses = [0.4, 0.2]
source = { positions = [[0, 0, 0, 0], [1, 2, 3, 5]] }
save = true
[[step]]
kind = "contract"
quarks = ["up", "up"]
masses = [0.2, 0.2]
channels = ["rho", "pion"]
momenta = [[1, 0, 0], [0, 0, 0]]
)";
constexpr int kSites = 512;

std::string photon_file(std::endian order) {
  std::string bytes(kSites * 4 * sizeof(double), 0);
  for (std::size_t i = 0; i < bytes.size() / sizeof(double); ++i) formats::store(std::sin(i), &bytes[8 * i], order);
  return bytes;
}

std::vector<std::complex<double>> saved_propagators(const std::string& path, const std::array<hsize_t, 8>& expected) {
  const hid_t file = H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT);
  const hid_t dataset = H5Dopen2(file, "propagator", H5P_DEFAULT);
  std::array<hsize_t, 8> shape{};
  H5Sget_simple_extent_dims(H5Dget_space(dataset), shape.data(), nullptr);
  EXPECT_EQ(shape, expected);
  std::vector<std::complex<double>> numbers(H5Sget_simple_extent_npoints(H5Dget_space(dataset)));
  EXPECT_GE(H5Dread(dataset, H5Dget_type(dataset), H5S_ALL, H5S_ALL, H5P_DEFAULT, numbers.data()), 0);
  H5close();
  return numbers;
}

TEST(QuarkJob, SavesAndContractsThePropagatorsThatItMeasured) {
  const TempFolder folder;
  (void)folder.write("photon.bin", photon_file(std::endian::big));
  const std::string job = folder.write("job.toml", kSpectrumJob);
  const Json results = json_of(local_run(job, folder / "out", {"--ranks", "2"}));
  const Json& steps = results["configurations"][0]["steps"];
  const auto saved = saved_propagators(folder / "out/saved/up/s0_0000000.h5", {2, 2, 8, 4, 4, 4, 3, 3});
  for (int t = 0; t < 8; ++t) {
    const Json& each = steps["up"]["pion_by_position"];
    const double pion = steps["up"]["pion"][1][t];
    EXPECT_NEAR(each[1][0][t].get<double>() + each[1][1][t].get<double>(), 2 * pion, 1e-14);
    EXPECT_NEAR(steps["contract"]["pion"][1][t], pion, 1e-14);
    // The second position, with the first mass.
    double sum = 0;
    for (int i = 0; i < 64 * 9; ++i) sum += std::norm(saved[(2 * 8 + (5 + t) % 8) * 64 * 9 + i]);
    EXPECT_NEAR(sum, each[0][1][t], 1e-14);
  }

  const Outcome printed = run({program("quarry"), "check", job});
  EXPECT_EQ(bits_of(json_of(local_run(folder.write("printed.toml", printed.out), folder / "again"))), bits_of(results));
}

constexpr const char* kSeaJob = R"(
[generate]
lattice = [4, 2, 2, 4]
beta = 5.7
thermalize = 20
[generate.hmc]
steps = "Auto"
length = 0.1
[generate.dsdr]
[[generate.fermion]]
action = "wilson"
mass = 0.5
hasenbusch = 1
[[step]]
kind = "invert"
fermion = { action = "mobius", mass = 0.5, ls = 4 }
save = true
[[step]]
kind = "contract"
quarks = ["invert", "invert"]
channels = ["pion", "axial_t"]
)";

/// Without a grid, groups of ranks share the sources. With one, all ranks solve for each.
TEST(QuarkJob, GivesTheSameBitsWhenGroupsOfRanksShareTheSources) {
  const TempFolder folder;
  (void)folder.write("photon.bin", photon_file(std::endian::big));
  const std::string job = folder.write("job.toml", std::string(kSpectrumJob) + R"(
[[step]]
kind = "invert"
name = "wall"
fermion = { action = "mobius", mass = 0.5, ls = 2 }
source = { type = "z2", positions = [[0, 0, 0, 0], [0, 0, 0, 5]], smearing = { width = 1.0 } }
)");
  const Json whole = json_of(local_run(job, folder / "whole", {"--grid", "1,1,1,2", "--transport", "mpi"}));
  EXPECT_EQ(bits_of(json_of(local_run(job, folder / "groups", {"--ranks", "2"}))), bits_of(whole));
  const auto log_of = [&](const char* name) { return contents_of(folder / name / "state/server.log"); };
  EXPECT_THAT(log_of("groups"), testing::HasSubstr("2 groups of ranks share the sources of \"wall\""));
  EXPECT_THAT(log_of("whole"), testing::Not(testing::HasSubstr("share the sources")));
  EXPECT_THAT(log_of("whole"), testing::HasSubstr("halos travel by MPI"));

  const Outcome stalled =
      run(local_run(job, folder / "stalled", {"--ranks", "2", "--set", "step.wall.max_iterations=2"}));
  EXPECT_EQ(stalled.status, 1);
  EXPECT_THAT(stalled.err, testing::HasSubstr("step \"wall\""));
}

TEST(QuarkJob, RunsWithASeaAsItIsPrinted) {
  const TempFolder folder;
  const std::string job = folder.write("job.toml", kSeaJob);
  const Json results = json_of(local_run(job, folder / "out", {"--ranks", "2"}));
  const Json& steps = results["configurations"][0]["steps"];
  for (const char* name : {"force_gauge", "force_dsdr", "force_fermion0_1", "iterations_fermion0_0", "steps"}) {
    EXPECT_GT(steps["generate"].at(name), 0) << name;
  }
  const auto saved = saved_propagators(folder / "out/saved/invert/s0_0000000.h5", {1, 1, 4, 2, 2, 4, 12, 12});
  for (int t = 0; t < 4; ++t) {
    double sum = 0;
    for (int i = 0; i < 16 * 144; ++i) sum += std::norm(saved[t * 16 * 144 + i]);
    EXPECT_NEAR(steps["invert"]["pion"][t], sum, 1e-13);
    EXPECT_NEAR(steps["contract"]["pion"][0][t], sum, 1e-13);
  }

  const Outcome printed = run({program("quarry"), "check", job});
  EXPECT_EQ(bits_of(json_of(local_run(folder.write("printed.toml", printed.out), folder / "again"))), bits_of(results));
}

TEST(QuarkJob, KeepsAWarningFromBetweenItsConfigurations) {
  const TempFolder folder;
  const std::string job = folder.write(
      "job.toml", "[generate]\nlattice = [4, 4, 4, 4]\nbeta = 6\nthermalize = 9\nhmc = { steps = 1, warmup = 0 }");
  const Outcome outcome = run(local_run(job, folder / "out"));
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, testing::HasSubstr("warning: the acceptance is near zero"));
  EXPECT_THAT(json_of(quarry_command({"results", folder / "out"}))["warnings"][0].get<std::string>(),
              testing::HasSubstr("near zero"));
}

TEST(QuarkJob, RefusesAPhotonFileThatIsShortOrLittleEndian) {
  const TempFolder folder;
  const std::string job = folder.write("job.toml", kSpectrumJob);
  for (const auto& [bytes, words] : {std::pair{photon_file(std::endian::big).substr(8), "16384 bytes"},
                                     {photon_file(std::endian::little), "not big-endian"}}) {
    (void)folder.write("photon.bin", bytes);
    const Outcome outcome = run(local_run(job, folder / "out"));
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, testing::HasSubstr(words));
  }
}

}  // namespace
}  // namespace quarry::test
