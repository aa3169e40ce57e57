#include "server/web/page.h"

#include <fmt/format.h>

#include "server/refusal.h"
#include "server/web/api.h"
#include "server/web/assets.h"
#include "server/web/replies.h"

namespace quarry::server::web {
namespace {

std::string_view content_type_of(std::string_view name) {
  if (name.ends_with(".html")) return "text/html; charset=utf-8";
  if (name.ends_with(".css")) return "text/css; charset=utf-8";
  if (name.ends_with(".svg")) return "image/svg+xml";
  return "text/javascript; charset=utf-8";
}

Reply asset_at(std::string_view path) {
  const auto found =
      path.starts_with('/') ? assets().find(path == "/" ? "index.html" : path.substr(1)) : assets().end();
  if (found == assets().end()) throw Refusal(Code::kNotFound, "the page has no such file");
  return {200, content_type_of(found->first), std::string(found->second)};
}

}  // namespace

Page::Page(Gate& gate, Coordinator& coordinator, const Address& address, const std::optional<TlsIdentity>& tls)
    : gate_(gate),
      coordinator_(coordinator),
      api_(std::make_unique<Api>(coordinator)),
      server_(address, tls ? tls->certificates : "", tls ? tls->key : "",
              with_error_replies([this](const Request& request) { return answer(request); })),
      url_(fmt::format("{}://{}:{}/", tls ? "https" : "http", address.host, server_.port())) {}

Page::~Page() = default;

Reply Page::answer(const Request& request) {
  constexpr std::string_view kApi = "/api/";
  const std::string_view target = request.target;
  const std::string_view path = target.substr(0, target.find('?'));
  if (!path.starts_with(kApi)) return asset_at(path);
  gate_.authorize(request.authorization, Right::kReadJobs);
  const Query query(target.substr(std::min(path.size() + 1, target.size())));
  Reply reply{200, "application/json", api_->answer(path.substr(kApi.size()), query)};
  coordinator_.sync();
  return reply;
}

}  // namespace quarry::server::web
