// The only file that includes Beast.
#include "server/web/http_server.h"

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/ssl/context.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <fmt/format.h>
#include <sys/socket.h>

#include <atomic>
#include <optional>
#include <sstream>
#include <thread>
#include <tuple>

#include "common/job/bad_input.h"

namespace quarry::server::web {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using boost::system::error_code;
using namespace std::chrono_literals;

/// The time limit for the handshake and a whole request, however slowly its bytes arrive.
constexpr auto kRequestTime = 5s;
constexpr auto kReplyTime = 30s;
constexpr std::size_t kRequestBytes = 16384;
/// This is well below the usual limit of 1,024 descriptors, which pools need too.
constexpr int kMostConnections = 256;
constexpr std::size_t kHandlerThreads = 4;

constexpr const char* kPolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

std::string serialised(Reply reply, bool keep_alive) {
  http::response<http::string_body> response;
  response.result(reply.status);
  response.set(http::field::content_type, std::string(reply.content_type));
  response.set(http::field::cache_control, "no-store");
  response.set("Content-Security-Policy", kPolicy);
  response.set("Cross-Origin-Opener-Policy", "same-origin");
  response.set("Cross-Origin-Resource-Policy", "same-origin");
  response.set("Referrer-Policy", "no-referrer");
  response.set("X-Content-Type-Options", "nosniff");
  if (response.result() == http::status::unauthorized) response.set(http::field::www_authenticate, "Bearer");
  if (response.result() == http::status::method_not_allowed) response.set(http::field::allow, "GET");
  response.keep_alive(keep_alive);
  response.body() = std::move(reply.body);
  response.prepare_payload();
  std::ostringstream text;
  text << response;
  return std::move(text).str();
}

/// What connections share.
struct Site {
  Handler handler;
  std::optional<asio::ssl::context> tls;
  std::atomic<int> connections = 0;
  asio::io_context io{1};
  /// This is declared last, and so destroyed first, since the work queued in it holds sockets.
  asio::thread_pool handlers{kHandlerThreads};
};

/// A connection lives while an operation is pending on it. All but the handler runs on the one thread of Site::io.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(Site& site, tcp::socket socket) : site_(site), socket_(std::move(socket)), deadline_(site.io) {
    if (site.tls) tls_.emplace(socket_, *site.tls);
    ++site_.connections;
  }
  ~Connection() { --site_.connections; }
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  void start() {
    allow(kRequestTime);
    if (!tls_) return read();
    tls_->async_handshake(asio::ssl::stream_base::server, [self = shared_from_this()](error_code error) {
      if (!error) self->read();
    });
  }

 private:
  /// All completion handlers have this one type, so that Asio's templates are compiled once.
  using Done = std::function<void(error_code, std::size_t)>;

  void allow(std::chrono::seconds time) {
    deadline_.expires_after(time);
    deadline_.async_wait([weak = weak_from_this()](error_code error) {
      if (const auto self = weak.lock(); self && !error) std::ignore = self->socket_.close(error);
    });
  }

  void read() {
    parser_.emplace().header_limit(kRequestBytes);
    Done done = [self = shared_from_this()](error_code error, std::size_t bytes) { self->answer(error, bytes); };
    if (tls_) return http::async_read_header(*tls_, buffer_, *parser_, std::move(done));
    http::async_read_header(socket_, buffer_, *parser_, std::move(done));
  }

  void answer(error_code error, std::size_t bytes) {
    if (error == http::error::header_limit || error == http::error::buffer_overflow || bytes > kRequestBytes) {
      return refuse(431, fmt::format("a request has at most {} bytes", kRequestBytes));
    }
    if (error == http::error::end_of_stream || !socket_.is_open()) return;
    if (error && error != http::error::body_limit) return refuse(400, "this is not a request in HTTP/1.1");
    const auto& header = parser_->get();
    if (header.method() != http::verb::get) return refuse(405, "the page changes nothing, and takes only GET");
    if (error || !parser_->is_done()) return refuse(413, "a request has no body");

    allow(kReplyTime);
    Request request{std::string(header.target()), std::string(header[http::field::authorization])};
    asio::post(site_.handlers,
               [self = shared_from_this(), request = std::move(request), keep_alive = header.keep_alive()]() mutable {
                 self->reply_ = serialised(self->site_.handler(request), keep_alive);
                 asio::io_context& io = self->site_.io;
                 asio::post(io, [self = std::move(self), keep_alive] { self->write(keep_alive); });
               });
  }

  void refuse(unsigned status, const std::string& why) {
    reply_ = serialised({.status = status, .body = why + '\n'}, false);
    write(false);
  }

  void write(bool keep_alive) {
    Done done = [self = shared_from_this(), keep_alive](error_code error, std::size_t /*bytes*/) {
      if (error) return;
      self->reply_ = std::string();
      self->allow(keep_alive ? kRequestTime : 1s);
      if (keep_alive) return self->read();
      std::ignore = self->socket_.shutdown(tcp::socket::shutdown_send, error);
      self->drain();
    };
    if (tls_) return asio::async_write(*tls_, asio::buffer(reply_), std::move(done));
    asio::async_write(socket_, asio::buffer(reply_), std::move(done));
  }

  /// Closing with bytes unread would reset the connection, and the client might never see why it was refused.
  void drain() {
    buffer_.clear();
    socket_.async_read_some(buffer_.prepare(kRequestBytes),
                            [self = shared_from_this()](error_code error, std::size_t /*bytes*/) {
                              if (!error) self->drain();
                            });
  }

  Site& site_;
  tcp::socket socket_;
  std::optional<asio::ssl::stream<tcp::socket&>> tls_;
  asio::steady_timer deadline_;
  boost::beast::flat_buffer buffer_{kRequestBytes};
  std::optional<http::request_parser<http::empty_body>> parser_;
  std::string reply_;
};

asio::ssl::context tls_context(std::string_view certificates, std::string_view key) {
  asio::ssl::context context(asio::ssl::context::tls_server);
  SSL_CTX_set_min_proto_version(context.native_handle(), TLS1_2_VERSION);
  context.use_certificate_chain(asio::buffer(certificates));
  context.use_private_key(asio::buffer(key), asio::ssl::context::pem);
  return context;
}

}  // namespace

// Sockets are made here, since those of Asio lack SOCK_CLOEXEC, and the local pool would keep them open.
class HttpServer::Acceptor {
 public:
  Acceptor(const Address& address, std::string_view certificates, std::string_view key, Handler handler) {
    site_.handler = std::move(handler);
    if (!certificates.empty()) site_.tls = tls_context(certificates, key);
    std::string host = address.pinned().host;
    if (host.starts_with('[')) host = host.substr(1, host.size() - 2);
    endpoint_ = *tcp::resolver(site_.io).resolve(host, std::to_string(address.port)).begin();
    listening_.assign(endpoint_.protocol(), ::socket(endpoint_.protocol().family(), SOCK_STREAM | SOCK_CLOEXEC, 0));
    listening_.set_option(tcp::acceptor::reuse_address(true));
    listening_.non_blocking(true);
    listening_.bind(endpoint_);
    listening_.listen();
    endpoint_ = listening_.local_endpoint();
    await_connection();
    thread_ = std::thread([this] { site_.io.run(); });
  }

  ~Acceptor() {
    site_.io.stop();
    thread_.join();
    site_.handlers.stop();
    site_.handlers.join();
  }
  Acceptor(const Acceptor&) = delete;
  Acceptor& operator=(const Acceptor&) = delete;

  [[nodiscard]] int port() const { return endpoint_.port(); }

 private:
  void await_connection() {
    listening_.async_wait(tcp::acceptor::wait_read, [this](error_code /*error*/) { accept(); });
  }

  void accept() {
    while (site_.connections < kMostConnections) {
      const int descriptor = ::accept4(listening_.native_handle(), nullptr, nullptr, SOCK_CLOEXEC);
      if (descriptor < 0 && errno == EAGAIN) return await_connection();
      if (descriptor < 0) break;
      tcp::socket socket(site_.io);
      error_code error;
      if (socket.assign(endpoint_.protocol(), descriptor, error)) {
        ::close(descriptor);
        break;
      }
      std::ignore = socket.set_option(tcp::no_delay(true), error);
      std::make_shared<Connection>(site_, std::move(socket))->start();
    }
    // Further connections wait in the kernel's queue until there is room.
    pause_.expires_after(50ms);
    pause_.async_wait([this](error_code /*error*/) { accept(); });
  }

  Site site_;
  tcp::endpoint endpoint_;
  tcp::acceptor listening_{site_.io};
  asio::steady_timer pause_{site_.io};
  std::thread thread_;
};

HttpServer::HttpServer(const Address& address, std::string_view certificates, std::string_view key, Handler handler) {
  try {
    acceptor_ = std::make_unique<Acceptor>(address, certificates, key, std::move(handler));
  } catch (const boost::system::system_error& error) {
    throw BadInput(fmt::format("cannot serve the page on {}: {}", address.text(), error.code().message()));
  }
}

HttpServer::~HttpServer() = default;

int HttpServer::port() const { return acceptor_->port(); }

}  // namespace quarry::server::web
