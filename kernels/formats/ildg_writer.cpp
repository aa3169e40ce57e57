// Writes ILDG files, and SciDAC files, which are the same without ILDG's own records.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "kernels/formats/groups.h"
#include "kernels/formats/lime.h"
#include "kernels/formats/link_writer.h"
#include "kernels/formats/rotated_sums.h"

namespace quarry::formats {
namespace {

using lime::Flags;

void write_text(const ByteSink& sink, std::string_view type, Flags flags, std::string text) {
  text += '\0';
  sink(lime::record_header(type, flags, text.size()));
  text.resize(lime::padded(text.size()));
  sink(std::as_bytes(std::span(text)));
}

void write_xml(const ByteSink& sink, std::string_view type, Flags flags, const std::string& element) {
  write_text(sink, type, flags, R"(<?xml version="1.0" encoding="UTF-8"?>)" + element);
}

void describe_for_scidac(const ByteSink& sink, const Description& description) {
  write_xml(sink, "scidac-private-file-xml", Flags::kBeginsMessage,
            fmt::format("<scidacFile><version>1.1</version><spacetime>4</spacetime><dims>{}</dims>"
                        "<volfmt>0</volfmt></scidacFile>",
                        fmt::join(description.extents, " ")));
  write_xml(sink, "scidac-file-xml", Flags::kEndsMessage, "<title>quarry gauge configuration</title>");
  write_xml(sink, "scidac-private-record-xml", Flags::kBeginsMessage,
            fmt::format("<scidacRecord><version>1.1</version><date>{0} UTC</date><recordtype>0</recordtype>"
                        "<datatype>QDP_{1}{2}_ColorMatrix</datatype><precision>{1}</precision><colors>{2}</colors>"
                        "<spins>1</spins><typesize>{3}</typesize><datacount>4</datacount></scidacRecord>",
                        kFixedDate, description.bits == 32 ? 'F' : 'D', description.colours,
                        description.colours * description.colours * description.bits / 4));
  const Provenance& provenance = description.provenance;
  write_xml(sink, "scidac-record-xml", Flags::kNone,
            provenance.empty() ? "<info>gauge links</info>"
                               : fmt::format("<info><quarry>\n{}</quarry></info>", provenance_text(provenance)));
}

void describe_for_ildg(const ByteSink& sink, const Description& description) {
  const auto& [x, y, z, t] = description.extents;
  // Version 1.0 knows only su3gauge.
  write_xml(sink, "ildg-format", Flags::kNone,
            fmt::format(R"(<ildgFormat xmlns="http://www.lqcd.org/ildg"><version>{}</version><field>{}</field>)"
                        "<precision>{}</precision><lx>{}</lx><ly>{}</ly><lz>{}</lz><lt>{}</lt></ildgFormat>",
                        description.group == "SU(3)" ? "1.0" : "1.2", group_named(description.group)->ildg_field(),
                        description.bits, x, y, z, t));
  write_text(sink, "ildg-data-lfn", Flags::kNone, "lfn://quarry");
}

ByteSink appending_to(std::string& text) {
  return [&text](std::span<const std::byte> bytes) {
    text.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  };
}

Frame lime_frame(const Description& description, const SumPair& sums) {
  Frame frame;
  const ByteSink head = appending_to(frame.head);
  const bool is_ildg = description.format == "ildg";
  describe_for_scidac(head, description);
  if (is_ildg) describe_for_ildg(head, description);
  head(lime::record_header(is_ildg ? "ildg-binary-data" : "scidac-binary-data", Flags::kNone,
                           description.sites() * description.site_numbers() * description.bits / 8));
  write_xml(appending_to(frame.tail), "scidac-checksum", Flags::kEndsMessage,
            fmt::format("<scidacChecksum><version>1.0</version><suma>{:08x}</suma><sumb>{:08x}</sumb>"
                        "</scidacChecksum>",
                        sums[0], sums[1]));
  return frame;
}

class LimeWriter : public LinkWriter {
 public:
  LimeWriter(const Description& description, ByteSink sink)
      : description_(description),
        sink_(std::move(sink)),
        sums_(kLimeFraming.sums(description.site_numbers() * description.bits / 8)) {
    send(lime_frame(description_, {}).head);
  }

  void write(std::span<const double> links) override {
    encode_numbers(links, description_.bits, std::endian::big, [this](std::span<const std::byte> bytes) {
      sums_.add(bytes);
      sink_(bytes);
    });
  }

  void finish() override { send(lime_frame(description_, sums_.sums()).tail); }

 private:
  void send(std::string_view text) const { sink_(std::as_bytes(std::span(text))); }

  Description description_;
  ByteSink sink_;
  RotatedSums sums_;
};

}  // namespace

const Framing kLimeFraming = {RotatedSums::of_site_crcs, lime_frame};

std::unique_ptr<LinkWriter> lime_writer(const Output& output) {
  return std::make_unique<LimeWriter>(output.description, output.sink);
}

}  // namespace quarry::formats
