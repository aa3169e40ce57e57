#pragma once

namespace quarry::server {

/// Sends the log to standard error, as text or with a JSON object on each line.
void start_log(bool as_json);

}  // namespace quarry::server
