// The commands of a coordinator's administrator.
#include <fmt/chrono.h>
#include <nlohmann/json.hpp>

#include <fstream>
#include <iostream>

#include "client/commands/commands.h"
#include "client/commands/subject.h"
#include "client/output/json.h"
#include "client/output/text.h"
#include "client/system/interrupt.h"
#include "proto/job/bad_input.h"
#include "proto/job/spelling.h"
#include "proto/rpc/certificate.h"
#include "proto/rpc/sha256.h"

namespace quarry::client {
namespace {

ExitStatus answer_with(const Options& options, const nlohmann::ordered_json& json, const std::string& text) {
  std::cout << (options.json ? document(json) : text);
  return kDone;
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
    lines.push_back(
        {token.name(), choice_of(token.role()), fmt::format("{:%Y-%m-%d}", fmt::localtime(token.created()))});
    list.push_back(token_json(token));
  }
  return answer_with(options, {{"tokens", list}}, aligned(lines));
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
  const Coordinator coordinator = coordinator_of(options);
  if (options.verb == "list") return list_tokens(coordinator, options);
  v1::Token token;
  token.set_name(options.subject);
  if (!options.role) {
    token = coordinator.revoke_token(token);
    return answer_with(options, token_json(token), fmt::format("{} is revoked\n", printable(token.name())));
  }
  token.set_role(*options.role);
  token = coordinator.create_token(token);
  return answer_with(options, token_json(token), printable(token.secret()) + '\n');
}

ExitStatus collect_garbage(const Options& options) {
  const Coordinator coordinator = coordinator_of(options);
  // It fails soon where nothing answers.
  (void)coordinator.tokens();
  const v1::CollectGarbageResponse freed = coordinator.collect_garbage();
  return answer_with(options, {{"files", freed.files()}, {"bytes", freed.bytes()}},
                     fmt::format("freed {} in {}\n", bytes_text(freed.bytes()), counted(freed.files(), "file")));
}

ExitStatus back_up(const Options& options) {
  namespace fs = std::filesystem;
  const fs::path folder = options.subject;
  // A server writes it at its start. Its log would not fit another database.
  if (fs::exists(folder / "token"))
    throw BadInput(folder.string() + " is the state of a coordinator; back up to another folder");
  const Coordinator coordinator = coordinator_of(options);
  (void)coordinator.tokens();
  make_folder_for(folder / "blobs");
  const Interrupt interrupt;
  const Transfer transfer{coordinator, interrupt.token()};
  const v1::SnapshotResponse snapshot = coordinator.snapshot();

  transfer.download(snapshot.blob_list(), folder / "blobs.txt");
  std::ifstream list(folder / "blobs.txt");
  std::uint64_t blobs = 0;
  std::uint64_t copied = 0;
  std::vector<std::string> lost;
  for (std::string blob; list >> blob; ++blobs) {
    if (!is_digest(blob)) throw std::runtime_error("the coordinator's list of blobs is damaged");
    if (fs::exists(folder / "blobs" / blob)) continue;
    try {
      transfer.download(blob, folder / "blobs" / blob);
      ++copied;
    } catch (const LostBlob& fault) {
      tell(fault.what());
      lost.push_back(blob);
    }
  }
  // Last, so that an earlier backup in the folder stays whole until this one is.
  transfer.download(snapshot.database(), folder / "state.db");
  answer_with(options, {{"blobs", blobs}, {"copied", copied}, {"lost", lost}},
              fmt::format("{} holds the state and {}, {} of them new\n", printable(folder.string()),
                          counted(blobs - lost.size(), "blob"), copied));
  return lost.empty() ? kDone : kFailed;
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
