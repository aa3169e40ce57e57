#include "server/pools/kubernetes_api.h"

#include <curl/curl.h>
#include <fmt/format.h>

#include <array>
#include <fstream>
#include <memory>

#include "server/pools/provider.h"

namespace quarry::server {
namespace {

std::string only_word_in(const std::filesystem::path& file) {
  std::string word;
  if (!(std::ifstream(file) >> word)) throw std::runtime_error("cannot read " + file.string());
  return word;
}

std::size_t append_reply(char* data, std::size_t /*one*/, std::size_t bytes, void* reply) {
  static_cast<std::string*>(reply)->append(data, bytes);
  return bytes;
}

int is_broken_off(void* stop, curl_off_t /*down*/, curl_off_t /*got*/, curl_off_t /*up*/, curl_off_t /*sent*/) {
  return static_cast<const std::stop_token*>(stop)->stop_requested() ? 1 : 0;
}

}  // namespace

nlohmann::json call_mpijobs(const KubernetesSettings& settings, const std::string& method, const std::string& rest,
                            const nlohmann::json& body, const std::stop_token& stop) {
  static const CURLcode start = curl_global_init(CURL_GLOBAL_DEFAULT);
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> call(curl_easy_init(), curl_easy_cleanup);
  const std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers(
      curl_slist_append(nullptr, "Content-Type: application/json"), curl_slist_free_all);
  if (start != CURLE_OK || !call || !headers) throw std::runtime_error("libcurl cannot start");

  const std::string url = fmt::format("{}/apis/kubeflow.org/v2beta1/namespaces/{}/mpijobs{}", settings.api,
                                      only_word_in(settings.account_folder / "namespace"), rest);
  std::string reply;
  std::array<char, CURL_ERROR_SIZE> fault{};
  const auto set = [&](CURLoption option, auto value) { curl_easy_setopt(call.get(), option, value); };
  set(CURLOPT_URL, url.c_str());
  set(CURLOPT_CUSTOMREQUEST, method.c_str());
  set(CURLOPT_HTTPHEADER, headers.get());
  if (!body.is_null()) set(CURLOPT_COPYPOSTFIELDS, body.dump().c_str());
  set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
  // The token is read for each call, since the kubelet replaces it.
  set(CURLOPT_XOAUTH2_BEARER, only_word_in(settings.account_folder / "token").c_str());
  set(CURLOPT_CAINFO, (settings.account_folder / "ca.crt").c_str());
  set(CURLOPT_CAPATH, nullptr);
  set(CURLOPT_PROXY, "");
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_TIMEOUT, static_cast<long>(kClusterTimeout.count()));
  set(CURLOPT_NOPROGRESS, 0L);
  set(CURLOPT_XFERINFOFUNCTION, is_broken_off);
  set(CURLOPT_XFERINFODATA, &stop);
  set(CURLOPT_WRITEFUNCTION, append_reply);
  set(CURLOPT_WRITEDATA, &reply);
  set(CURLOPT_ERRORBUFFER, fault.data());
  if (curl_easy_perform(call.get()) != CURLE_OK) {
    throw std::runtime_error(fmt::format("{} {}: {}", method, url, fault.data()));
  }

  long status = 0;
  curl_easy_getinfo(call.get(), CURLINFO_RESPONSE_CODE, &status);
  nlohmann::json answer = nlohmann::json::parse(reply, nullptr, false);
  if (status / 100 == 2 && answer.is_object()) return answer;
  if (answer.is_object()) reply = answer.value("message", reply);
  throw std::runtime_error(fmt::format("{} {}: status {}: {:.1000}", method, url, status, reply));
}

}  // namespace quarry::server
