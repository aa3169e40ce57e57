#include <numeric>

#include "kernels/fermion/term_view.h"

namespace quarry {
namespace {

template <class P>
void copy_numbers(View<Complex<P>> to, View<Complex<P>> from, const PackSet& packs, unsigned numbers) {
  for_each_pack(
      packs, 1, SITE_LAMBDA(unsigned pack, unsigned) {
        for (unsigned c = 0; c < numbers; ++c) to.store(from.load(pack, 0, c), pack, 0, c);
      });
}

}  // namespace

TermLinks::TermLinks(const Lattice& lattice, std::vector<int> numbers) : numbers_(std::move(numbers)) {
  const std::vector together{std::reduce(numbers_.begin(), numbers_.end())};
  for (const int components : device::is_gpu() ? numbers_ : together) {
    fields_.emplace_back(lattice, Sites::all, components);
  }
}

double TermLinks::bytes_per_site() const {
  return 1.0 * std::reduce(numbers_.begin(), numbers_.end()) * complex_bytes(lattice().precision());
}

int TermLinks::first_component(int term) const {
  return are_apart() ? 0 : std::reduce(numbers_.begin(), numbers_.begin() + term);
}

void TermLinks::replace(int term, Field links) {
  if (links.components() != numbers_.at(term) || links.precision() != lattice().precision()) {
    throw std::logic_error("a term's links do not fit their place");
  }
  if (are_apart()) {
    fields_[term] = std::move(links);
    return;
  }
  with_pack(links.precision(), [&]<class P>(P) {
    copy_numbers(view<Complex<P>>(*this, term), view<Complex<P>>(links), links.packs(), links.components());
  });
}

Field TermLinks::copy_of(int term) const {
  Field links(lattice(), Sites::all, numbers_.at(term));
  with_pack(links.precision(), [&]<class P>(P) {
    copy_numbers(view<Complex<P>>(links), view<Complex<P>>(*this, term), links.packs(), links.components());
  });
  return links;
}

}  // namespace quarry
