#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "common/rpc/connection.h"
#include "server/options.h"
#include "server/pools/pool_process.h"
#include "server/scheduler/coordinator.h"

namespace quarry::server {

/// Keeps one pool running on this machine, from the worker beside the server. Belongs to the io_context's thread.
class LocalPool {
 public:
  LocalPool(boost::asio::io_context& io, Coordinator& coordinator, const PoolShape& shape, const Endpoint& server);

  /// Replaces the pool if it is the one with this id, which has hung.
  void replace(const std::string& id);
  /// Lets the pool commit and leave, and then calls `stopped`.
  void stop(std::function<void()> stopped);

 private:
  void start();
  void ended(const std::string& log_tail);
  void after(Seconds delay, std::function<void()> action);

  boost::asio::io_context& io_;
  Coordinator& coordinator_;
  std::vector<std::string> command_;
  bool is_mpirun_, has_launcher_;
  boost::asio::steady_timer timer_;
  std::optional<PoolProcess> process_;
  std::string id_;
  Time started_;
  Seconds back_off_{0};
  std::function<void()> stopped_;
};

}  // namespace quarry::server
