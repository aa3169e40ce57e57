#include "common/rpc/certificate.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <functional>
#include <memory>

#include "common/job/bad_input.h"
#include "common/rpc/sha256.h"

namespace quarry {
namespace {

template <class T>
std::unique_ptr<T, void (*)(T*)> owned(T* object, void (*release)(T*)) {
  if (object == nullptr) throw std::runtime_error("OpenSSL cannot make the certificate");
  return {object, release};
}

std::string alternative_name(const std::string& host) {
  in6_addr address{};
  if (inet_pton(AF_INET, host.c_str(), &address) == 1 || inet_pton(AF_INET6, host.c_str(), &address) == 1)
    return "IP:" + host;
  const auto is_allowed = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '.' || letter == '-' || letter == '_';
  };
  if (host.empty() || !std::ranges::all_of(host, is_allowed)) {
    throw BadInput(fmt::format("{:?} is neither a host's name nor an IP address; leave out any port", host));
  }
  return "DNS:" + host;
}

void write_pem(const std::filesystem::path& path, mode_t mode, const std::function<int(BIO*)>& write) {
  std::filesystem::remove(path);
  const int descriptor = ::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  if (descriptor < 0 || write(owned(BIO_new_fd(descriptor, BIO_CLOSE), BIO_free_all).get()) != 1) {
    throw BadInput(fmt::format("cannot write {}: {}", path.string(), std::generic_category().message(errno)));
  }
}

}  // namespace

void make_certificate(const std::vector<std::string>& hosts, int days, const std::filesystem::path& folder) {
  std::vector<std::string> names(hosts.size());
  std::ranges::transform(hosts, names.begin(), alternative_name);
  const auto key = owned(EVP_EC_gen("P-256"), EVP_PKEY_free);
  const auto certificate = owned(X509_new(), X509_free);
  X509_set_version(certificate.get(), X509_VERSION_3);
  ASN1_INTEGER_set_uint64(X509_get_serialNumber(certificate.get()), std::stoull(random_hex(7), nullptr, 16) + 1);
  // A day early, for clocks that differ.
  X509_time_adj_ex(X509_getm_notBefore(certificate.get()), -1, 0, nullptr);
  X509_time_adj_ex(X509_getm_notAfter(certificate.get()), days, 0, nullptr);
  X509_set_pubkey(certificate.get(), key.get());
  X509_NAME* subject = X509_get_subject_name(certificate.get());
  const std::string title = "quarry coordinator " + random_hex(4);
  X509_NAME_add_entry_by_txt(subject, "CN", MBSTRING_ASC, reinterpret_cast<const unsigned char*>(title.c_str()), -1, -1,
                             0);
  X509_set_issuer_name(certificate.get(), subject);
  const std::string list = fmt::to_string(fmt::join(names, ","));
  X509_add_ext(
      certificate.get(),
      owned(X509V3_EXT_conf_nid(nullptr, nullptr, NID_subject_alt_name, list.c_str()), X509_EXTENSION_free).get(), -1);
  if (X509_sign(certificate.get(), key.get(), EVP_sha256()) == 0)
    throw std::runtime_error("OpenSSL cannot sign the certificate");

  write_pem(folder / "key.pem", 0600, [&](BIO* file) {
    return PEM_write_bio_PrivateKey(file, key.get(), nullptr, nullptr, 0, nullptr, nullptr);
  });
  write_pem(folder / "cert.pem", 0644, [&](BIO* file) { return PEM_write_bio_X509(file, certificate.get()); });
}

}  // namespace quarry
