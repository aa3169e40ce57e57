// The exit status and the message that an exception stands for.
#pragma once

#include <exception>
#include <string>

#include "client/commands/commands.h"

namespace quarry::client {

struct Fault {
  ExitStatus status;
  std::string message;
};

Fault explain(const std::exception_ptr& fault, const Endpoint& endpoint);

}  // namespace quarry::client
