// The commands of a coordinator's administrator.
#include <fcntl.h>
#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>
#include <iostream>

#include "client/commands/commands.h"
#include "client/commands/subject.h"
#include "client/output/json.h"
#include "client/output/text.h"
#include "client/system/interrupt.h"
#include "common/job/bad_input.h"
#include "common/job/spelling.h"
#include "common/rpc/certificate.h"
#include "common/rpc/sha256.h"
#include "common/system/atomic_file.h"
#include "common/system/descriptor.h"

namespace quarry::client {
namespace {

ExitStatus answer_with(const Options& options, const nlohmann::ordered_json& json, const std::string& text) {
  std::cout << (options.json ? document(json) : text);
  return kExitDone;
}

nlohmann::ordered_json token_json(const v1::Token& token) {
  nlohmann::ordered_json json{{"name", token.name()}, {"role", choice_of(token.role())}, {"created", token.created()}};
  if (!token.secret().empty()) json["token"] = token.secret();
  return json;
}

ExitStatus list_tokens(const Coordinator& coordinator, const Options& options) {
  std::vector<Cells> lines{{"NAME", "ROLE", "CREATED"}};
  auto list = nlohmann::ordered_json::array();
  const v1::ListTokensResponse reply = coordinator.tokens();
  for (const v1::Token& token : reply.tokens()) {
    lines.push_back({token.name(), choice_of(token.role()), local_time_text(token.created(), "%Y-%m-%d")});
    list.push_back(token_json(token));
  }
  return answer_with(options, {{"tokens", list}}, aligned(lines));
}

/// The file is created before the token, because the coordinator shows a token only once.
ExitStatus create_token_file(const Coordinator& coordinator, v1::Token token, const std::filesystem::path& path,
                             const Options& options) {
  const Descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (file.get() < 0) {
    throw BadInput(fmt::format("cannot make {}: {}", path.string(), std::generic_category().message(errno)));
  }
  try {
    token = coordinator.create_token(token);
    if (::dprintf(file.get(), "%s\n", token.secret().c_str()) < 0 || ::fsync(file.get()) != 0) {
      throw std::system_error(errno, std::generic_category(), "cannot write the token; revoke it, and try again");
    }
  } catch (...) {
    std::filesystem::remove(path);
    throw;
  }
  token.clear_secret();
  return answer_with(options, token_json(token), fmt::format("wrote {}\n", printable(path.string())));
}

void make_folder_for(const std::filesystem::path& folder) {
  std::error_code fault;
  std::filesystem::create_directories(folder, fault);
  if (fault) throw BadInput(fmt::format("cannot make the folder {}: {}", folder.string(), fault.message()));
}

}  // namespace

ExitStatus manage_tokens(const Options& options) {
  if ((options.verb == "create") != options.role.has_value())
    throw BadInput("--role goes with token create, which needs it");
  if ((options.verb == "list") != options.subject.empty())
    throw BadInput("token create and token revoke take a name, and token list takes none");
  if (options.out && options.verb != "create") throw BadInput("--out goes with token create");
  const Coordinator coordinator = coordinator_of(options);
  if (options.verb == "list") return list_tokens(coordinator, options);
  v1::Token token;
  token.set_name(options.subject);
  if (!options.role) {
    token = coordinator.revoke_token(token);
    return answer_with(options, token_json(token), fmt::format("{} is revoked\n", printable(token.name())));
  }
  token.set_role(*options.role);
  if (options.out) return create_token_file(coordinator, token, *options.out, options);
  // If the output is redirected to a file, the shell has made that file readable by all.
  if (struct stat out{}; ::fstat(STDOUT_FILENO, &out) == 0 && S_ISREG(out.st_mode)) ::fchmod(STDOUT_FILENO, 0600);
  token = coordinator.create_token(token);
  return answer_with(options, token_json(token), printable(token.secret()) + '\n');
}

ExitStatus collect_garbage(const Options& options) {
  const Coordinator coordinator = coordinator_of(options);
  // This quick call fails within seconds if nothing answers, whereas the next may wait for an hour.
  (void)coordinator.tokens();
  const v1::CollectGarbageResponse freed = coordinator.collect_garbage();
  return answer_with(options, {{"files", freed.files()}, {"bytes", freed.bytes()}},
                     fmt::format("freed {} in {}\n", bytes_text(freed.bytes()), counted(freed.files(), "file")));
}

ExitStatus back_up(const Options& options) {
  namespace fs = std::filesystem;
  const fs::path folder = options.subject;
  // A server writes a token into its state when it starts. Its write-ahead log would corrupt a replaced database.
  if (fs::exists(folder / "token"))
    throw BadInput(folder.string() + " is the state of a coordinator; back up to another folder");
  const Interrupt interrupt;
  const Coordinator coordinator = coordinator_of(options, interrupt.token());
  (void)coordinator.tokens();
  make_folder_for(folder / "blobs");
  const Descriptor lock(::open((folder / ".lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (!lock.try_lock()) throw std::runtime_error(folder.string() + " is in use by another backup");
  const Transfer transfer{coordinator, interrupt.token()};
  const v1::SnapshotResponse snapshot = coordinator.snapshot();

  const fs::path next_state = folder / ".state.db.next";
  transfer.download(snapshot.database(), next_state);
  transfer.download(snapshot.blob_list(), folder / "blobs.txt");
  std::ifstream list(folder / "blobs.txt");
  std::uint64_t blobs = 0;
  std::uint64_t copied = 0;
  std::vector<std::string> lost;
  for (std::string blob; list >> blob; ++blobs) {
    if (!is_digest(blob)) throw std::runtime_error("the coordinator's list of blobs is damaged");
    if (fs::exists(folder / "blobs" / blob)) {
      if (digest_of(folder / "blobs" / blob, interrupt.token()) == blob) continue;
      tell(fmt::format("the backup's blob {} is damaged, and is copied again", blob));
    }
    try {
      transfer.download(blob, folder / "blobs" / blob);
      ++copied;
    } catch (const LostBlob& fault) {
      tell(fault.what());
      lost.push_back(blob);
    }
  }
  // The database is replaced last, so that an earlier backup in the folder stays whole until this one is.
  rename_durably(next_state, folder / "state.db");
  answer_with(options, {{"blobs", blobs}, {"copied", copied}, {"lost", lost}},
              fmt::format("{} holds the state and {}, {} of them new\n", printable(folder.string()),
                          counted(blobs - lost.size(), "blob"), copied));
  return lost.empty() ? kExitDone : kExitFailed;
}

ExitStatus write_certificate(const Options& options) {
  constexpr int kDays = 825;
  const std::filesystem::path folder = options.out.value_or(".");
  const std::filesystem::path certificate = folder / "cert.pem";
  const std::filesystem::path key = folder / "key.pem";
  if (std::filesystem::exists(certificate) || std::filesystem::exists(key)) {
    throw BadInput(
        fmt::format("{} has a cert.pem or key.pem already; remove them, or choose another --out", folder.string()));
  }
  make_folder_for(folder);
  make_certificate(options.hosts, kDays, folder);
  return answer_with(
      options, {{"certificate", certificate.string()}, {"key", key.string()}, {"days", kDays}},
      printable(fmt::format("wrote {} and {}, good for {} days", certificate.string(), key.string(), kDays)) + '\n');
}

}  // namespace quarry::client
