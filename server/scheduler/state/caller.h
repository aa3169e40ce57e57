#pragma once

#include <string>

#include "quarry/v1/admin.pb.h"

namespace quarry::server {

/// The holder of the token that a call carries. The default is the administrator, who holds the state's token file.
struct Caller {
  std::string name = "admin";
  v1::Token::Role role = v1::Token::ROLE_ADMIN;
};

}  // namespace quarry::server
