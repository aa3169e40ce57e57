#pragma once

#include "server/web/http_server.h"

namespace quarry::server::web {

/// Turns what `answer` throws into a reply with the HTTP status that suits it.
Handler with_error_replies(Handler answer);

}  // namespace quarry::server::web
