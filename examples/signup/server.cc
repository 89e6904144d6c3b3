#include "examples/signup/server.h"

#include <sys/socket.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstddef>
#include <cstdio>
#include <exception>
#include <optional>
#include <string_view>
#include <thread>

#include <fmt/format.h>
#include <httplib.h>
#include <nlohmann/json.hpp>

#include "tools/common/program.h"

namespace tamis::signup {
namespace {

using httplib::Request;
using httplib::Response;
using Routed = httplib::Server::HandlerResponse;

constexpr size_t kMaxBodySize = 4096;

void Reply(Response& response, int status, std::string_view result, std::string_view message) {
  response.status = status;
  response.set_content(
      tools::Json::Object({{"result", result}, {"message", message}}).ToString() + "\n",
      "application/json");
}

void Reply(Response& response, Verdict verdict) {
  switch (verdict) {
    case Verdict::kFree:
      return Reply(response, 200, "free", "the name is free");
    case Verdict::kCreated:
      return Reply(response, 201, "created", "the name is yours");
    case Verdict::kBadName:
      return Reply(response, 400, "bad-name", "username must be 1 to 64 of a-z 0-9 . _ -");
    case Verdict::kBadEmail:
      return Reply(response, 400, "bad-email", "email must be an address in ASCII");
    case Verdict::kBlockedIp:
      return Reply(response, 403, "blocked-ip", "this IP address is blocked");
    case Verdict::kBlockedEmail:
      return Reply(response, 403, "blocked-email", "this e-mail address is blocked");
    case Verdict::kBlockedDomain:
      return Reply(response, 403, "blocked-domain", "this mail domain is blocked");
    case Verdict::kReserved:
      return Reply(response, 403, "reserved", "the name is reserved");
    case Verdict::kTaken:
      return Reply(response, 409, "taken", "the name is taken");
  }
}

// From a form in either of its encodings. It is a template because the members for a multipart form
// differ before cpp-httplib 0.23, which has no macro that the preprocessor could compare.
std::optional<std::string> FormField(const auto& request, const char* name) {
  if constexpr (requires { request.form; }) {
    if (request.form.has_field(name)) return request.form.get_field(name);
    if (request.form.has_file(name)) return request.form.get_file(name).content;
  } else {
    if (request.has_file(name)) return request.get_file_value(name).content;
  }
  if (request.has_param(name)) return request.get_param_value(name);
  return std::nullopt;
}

void AddUsername(Registry& registry, const Request& request, Response& response) {
  std::optional<std::string> name = FormField(request, "username");
  std::optional<std::string> email = FormField(request, "email");
  if (tools::ToLower(request.get_header_value("Content-Type")).starts_with("application/json")) {
    try {
      const nlohmann::json body = nlohmann::json::parse(request.body);
      name = body.at("username").get<std::string>();
      email = body.at("email").get<std::string>();
    } catch (const nlohmann::json::exception& error) {
      return Reply(response, 400, "bad-request", error.what());
    }
  } else if (!name || !email) {
    return Reply(response, 400, "bad-request",
                 "send username and email as a form, or as JSON with its Content-Type");
  }
  Reply(response, registry.Claim(*name, *email, request.remote_addr));
}

// The library's limit on a body goes by the length that the request declares.
Routed RefuseUnboundedBody(const Request& request, Response& response) {
  if (request.method == "GET" || request.method == "HEAD" ||
      (request.has_header("Content-Length") && !request.has_header("Transfer-Encoding") &&
       !request.has_header("Content-Encoding"))) {
    return Routed::Unhandled;
  }
  Reply(response, 411, "bad-request", "send a plain body with a Content-Length");
  return Routed::Handled;
}

void ReportError(const Request& /*request*/, Response& response, const std::exception_ptr& thrown) {
  try {
    std::rethrow_exception(thrown);
  } catch (const std::exception& error) {
    fmt::print(stderr, "signup_service: {}\n", tools::Escape(error.what()));
  }
  Reply(response, 500, "error", "the database failed");
}

// The library's own refusals have no body.
void ExplainRefusal(const Request& /*request*/, Response& response) {
  if (!response.body.empty()) return;
  std::string message = "the request is malformed";
  if (response.status == 404) message = "use POST /add-username, GET /check-username or GET /stats";
  if (response.status == 413) message = fmt::format("a body has at most {} bytes", kMaxBodySize);
  Reply(response, response.status, "bad-request", message);
}

void Route(httplib::Server& server, Registry& registry) {
  server.Post("/add-username", [&registry](const Request& request, Response& response) {
    AddUsername(registry, request, response);
  });
  server.Get("/check-username", [&registry](const Request& request, Response& response) {
    Reply(response, registry.CheckName(request.get_param_value("username")));
  });
  server.Get("/stats", [&registry](const Request& /*request*/, Response& response) {
    const tools::Json counts = tools::Json::Object(
        {{"spared", registry.spared()}, {"false_positives", registry.false_positives()}});
    response.set_content(counts.ToString() + "\n", "application/json");
  });
  server.set_pre_routing_handler(RefuseUnboundedBody);
  server.set_exception_handler(ReportError);
  server.set_error_handler(ExplainRefusal);
}

sigset_t StopSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  return signals;
}

}  // namespace

void HoldStopSignals() {
  const sigset_t signals = StopSignals();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

void Serve(Registry& registry, const std::string& host, uint16_t port,
           const std::function<void(int port)>& listening) {
  httplib::Server server;
  Route(server, registry);
  server.set_payload_max_length(kMaxBodySize);
  // An idle connection would hold one of the few threads.
  server.set_keep_alive_max_count(1);
  int listener = -1;
  // In place of SO_REUSEPORT, with which a second service would silently take half the requests.
  server.set_socket_options([&listener](int socket) {
    const int on = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
    listener = socket;
  });
  const int bound =
      port == 0 ? server.bind_to_any_port(host) : (server.bind_to_port(host, port) ? port : -1);
  if (bound < 0) {
    throw tools::Failure(fmt::format(
        "cannot listen on port {} of {}: it is in use, or not this machine's address", port, host));
  }
  listen(listener, SOMAXCONN);  // the library's queue of five drops a burst of connections
  listening(bound);

  std::atomic<bool> ended = false;
  std::thread stopper([&] {
    const sigset_t signals = StopSignals();
    int received = 0;
    sigwait(&signals, &received);
    // A stop has no effect on a server that is not running yet.
    while (!ended && !server.is_running()) std::this_thread::yield();
    if (!ended) server.stop();
  });
  const bool stopped = server.listen_after_bind();
  ended = true;
  if (!stopped) kill(getpid(), SIGTERM);
  stopper.join();
  if (!stopped) throw tools::Failure("cannot accept connections");
}

}  // namespace tamis::signup
