// Reads ILDG and SciDAC files: the binary record of a LIME file, the descriptions before it, and the checksum after it.
#include <fmt/ranges.h>

#include <map>

#include "kernels/formats/common_order.h"
#include "kernels/formats/groups.h"
#include "kernels/formats/lime.h"
#include "kernels/formats/rotated_sums.h"
#include "kernels/formats/text.h"

namespace quarry::formats {
namespace ildg {
namespace {

using Extents = std::array<int, 4>;

/// Real files hold ill-formed XML, so it is scanned for <tag>value</tag> and not parsed.
struct Xml {
  std::string record;
  std::string text;

  /// The value of the first such tag that lies in `rest`, which moves past it.
  static std::optional<std::string_view> take(std::string_view& rest, std::string_view tag) {
    const auto open = rest.find(fmt::format("<{}>", tag));
    const auto close = rest.find(fmt::format("</{}>", tag), open);
    if (close == std::string_view::npos) return std::nullopt;
    const auto first = open + tag.size() + 2;
    const std::string_view value = trimmed(rest.substr(first, close - first));
    rest.remove_prefix(close);
    return value;
  }

  [[nodiscard]] std::optional<std::string_view> find(std::string_view tag) const {
    std::string_view rest = text;
    return take(rest, tag);
  }

  [[nodiscard]] std::string_view need(std::string_view tag) const {
    if (const auto value = find(tag)) return *value;
    throw Fault("the record {} has no <{}>", record, tag);
  }

  [[nodiscard]] int integer(std::string_view tag) const {
    return parse_number<int>(need(tag), fmt::format("<{}> in {}", tag, record));
  }
};

struct Contents {
  std::optional<Xml> ildg;
  std::optional<Xml> scidac_file;
  std::optional<Xml> scidac_record;
  std::optional<Xml> grid;
  lime::Record links;
  std::optional<SumPair> sums;
  Provenance provenance;
};

bool is_binary(const lime::Record& record) {
  return record.type == "ildg-binary-data" || record.type == "scidac-binary-data";
}

/// quarry's provenance lies in SciDAC's user record. Other programs give the update in ILDG's or tmLQCD's record.
void note_provenance(lime::Scanner& scanner, const lime::Record& record, Provenance& provenance) {
  constexpr std::uint64_t kLongest = 1 << 17;
  constexpr std::string_view kOfTmlqcd = "trajectory nr =";
  if (record.bytes > kLongest) return;
  if (record.type == "scidac-record-xml") {
    provenance.merge(parse_provenance(Xml{record.type, scanner.text(record)}.find("quarry").value_or("")));
  } else if (record.type == "ildg-update") {
    note_foreign_update(provenance, scanner.text(record));
  } else if (record.type == "xlf-info") {
    const std::string text = scanner.text(record);
    const std::size_t at = text.find(kOfTmlqcd);
    if (at != std::string::npos) note_foreign_update(provenance, std::string_view(text).substr(at + kOfTmlqcd.size()));
  }
}

Contents scan(ByteSource& source, std::string_view start) {
  Contents contents;
  const std::map<std::string_view, std::optional<Xml>*> descriptions = {
      {"ildg-format", &contents.ildg},
      {"scidac-private-file-xml", &contents.scidac_file},
      {"scidac-private-record-xml", &contents.scidac_record},
      {"grid-format", &contents.grid}};
  lime::Scanner scanner(source, start);
  auto record = scanner.next();
  for (; record && !is_binary(*record); record = scanner.next()) {
    if (descriptions.contains(record->type)) *descriptions.at(record->type) = Xml{record->type, scanner.text(*record)};
    note_provenance(scanner, *record, contents.provenance);
  }
  if (!record) throw Fault("no ildg-binary-data or scidac-binary-data record; the file is truncated or holds no links");
  contents.links = *record;

  while ((record = scanner.next())) {
    if (is_binary(*record)) {
      throw Fault("the file holds several fields, and does not say which is meant; save each in a file of its own");
    }
    if (record->type != "scidac-checksum" || contents.sums) continue;
    const Xml xml{record->type, scanner.text(*record)};
    contents.sums = {parse_checksum(xml.need("suma"), "the checksum suma"),
                     parse_checksum(xml.need("sumb"), "the checksum sumb")};
  }
  return contents;
}

Extents scidac_extents(const Xml& xml) {
  std::string_view rest = xml.need("dims");
  Extents extents{};
  for (int& extent : extents) {
    const std::string_view word = rest.substr(0, rest.find_first_of(kBlanks));
    if (word.empty()) throw Fault("<dims> has fewer than four dimensions");
    extent = parse_number<int>(word, "an extent in <dims>");
    rest = trimmed(rest.substr(word.size()));
  }
  if (!rest.empty()) throw Fault("<dims> has more than four dimensions");
  return extents;
}

Extents grid_extents(const Xml& xml) {
  std::string_view rest = xml.need("dimension");
  Extents extents{};
  for (int& extent : extents) {
    const auto element = Xml::take(rest, "elem");
    if (!element) throw Fault("grid-format has fewer than four dimensions");
    extent = parse_number<int>(*element, "an extent in grid-format");
  }
  if (Xml::take(rest, "elem")) throw Fault("grid-format has more than four dimensions");
  return extents;
}

Extents extents_of(const Contents& contents, const Expectation& expectation) {
  if (const auto& xml = contents.ildg) {
    return {xml->integer("lx"), xml->integer("ly"), xml->integer("lz"), xml->integer("lt")};
  }
  if (contents.scidac_file) return scidac_extents(*contents.scidac_file);
  if (contents.grid) return grid_extents(*contents.grid);
  if (expectation.extents) return *expectation.extents;
  throw Fault("the file does not say its lattice; give lattice = [x, y, z, t] in [input], or the option --lattice");
}

FileGroup group_of(const Contents& contents, const Expectation& expectation) {
  if (const auto field = contents.ildg ? contents.ildg->find("field") : std::nullopt) {
    if (auto group = find_group([&](const FileGroup& g) { return g.ildg_field() == *field; })) return *group;
    throw Fault("the field {} is not supported; it must be suNgauge or uNgauge, with N up to {}", excerpt(*field),
                kMostColours);
  }
  const std::string name = expectation.group.value_or("SU(3)");
  const auto expected = group_named(name);
  if (!expected) throw Fault("the group {} is not supported", excerpt(name));
  if (!contents.scidac_record || !contents.scidac_record->find("colors")) return *expected;
  return group_with_colours(contents.scidac_record->integer("colors"), expectation);
}

void read_ildg_storage(const Xml& xml, Body& body) {
  const Description& description = body.description;
  body.description.bits = xml.integer("precision");
  if (description.bits != 32 && description.bits != 64) {
    throw Fault("the precision is {}, but must be 32 or 64", description.bits);
  }
  if (xml.find("rows")) body.rows = xml.integer("rows");
  const bool can_rebuild = description.group.starts_with("SU") && body.rows == description.colours - 1;
  if (body.rows != description.colours && !can_rebuild) {
    throw Fault("{} links cannot be stored in {} rows", description.group, body.rows);
  }
}

/// QUDA and Chroma each have their own datatype, so a gauge field is told by its four matrices.
void read_scidac_storage(const Xml& xml, Body& body) {
  const std::string_view precision = xml.need("precision");
  if (precision != "F" && precision != "D") throw Fault("the precision is {}, but must be F or D", excerpt(precision));
  body.description.bits = precision == "F" ? 32 : 64;
  const int count = xml.integer("datacount");
  const int matrix_bytes = body.description.colours * body.description.colours * body.description.bits / 4;
  if (count != 4 || xml.integer("typesize") != matrix_bytes) {
    throw Fault("not a gauge configuration of {}: a site holds {} of {}, with {} bytes each", body.description.group,
                count, excerpt(xml.need("datatype")), xml.integer("typesize"));
  }
}

void infer_storage(Body& body) {
  for (const int bits : {32, 64}) {
    body.description.bits = bits;
    if (body.length_fits()) return;
  }
  throw Fault("wrong length: {} bytes are not {} links on the lattice [{}] in 32 or 64 bits; check group and lattice",
              body.bytes, body.description.group, fmt::join(body.description.extents, ", "));
}

Header read_header(ByteSource& source, std::string_view start, const Expectation& expectation) {
  const Contents contents = scan(source, start);
  const FileGroup group = group_of(contents, expectation);
  const Description description{.format = !contents.ildg && contents.scidac_record ? "scidac" : "ildg",
                                .group = group.name(),
                                .colours = group.colours,
                                .extents = extents_of(contents, expectation),
                                .provenance = contents.provenance};
  Body body{description, contents.links.offset, contents.links.bytes, std::endian::big, group.colours};
  if (contents.ildg) {
    read_ildg_storage(*contents.ildg, body);
  } else if (contents.scidac_record) {
    read_scidac_storage(*contents.scidac_record, body);
  } else {
    infer_storage(body);
  }
  body.check_length();
  const auto open_links = [&source, body, sums = contents.sums] {
    if (!sums) return stream_body(source, body, nullptr);
    return stream_body(source, body, rotated_checksum(RotatedSums::of_site_crcs(body.site_bytes()), *sums));
  };
  return {body.description, {}, contents.sums.has_value(), open_links, parts_of(source, body)};
}

}  // namespace
}  // namespace ildg

const Format kIldg = {"ILDG, SciDAC", lime::begins_record, ildg::read_header};

}  // namespace quarry::formats
