// Runs single site functions on the device, for tests that are compiled once.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "kernels/field/lattice.h"

namespace quarry::probes {

/// The length of each list must be a multiple of eight.
std::vector<double> logarithms(const std::vector<double>& x, Precision precision);
/// Returns the cosine and then the sine of each angle.
std::vector<double> unit_phases(const std::vector<double>& turns, Precision precision);
/// turns_of(unit_phase(turns))
std::vector<double> turns_again(const std::vector<double>& turns);
std::array<std::uint32_t, 4> philox_words(const std::array<std::uint32_t, 4>& counter, std::uint64_t key);
/// The four real coordinates of each of `count` draws with the weight exp(alpha x0).
std::vector<double> heatbath_samples(bool is_phase, double alpha, unsigned count, Precision precision);
/// `terms` has one term for each site, with x running fastest.
double sum_over_sites(const Lattice& lattice, const std::vector<double>& terms);

}  // namespace quarry::probes
