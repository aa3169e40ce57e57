// Who may make which call of a real server, and how much.
#include <fmt/format.h>
#include <grpcpp/impl/client_unary_call.h>
#include <grpcpp/impl/rpc_method.h>
#include <nlohmann/json.hpp>

#include "tests/server/calls.h"
#include "tests/server/fixture.h"

namespace quarry::test {
namespace {

using testing::HasSubstr;

class Access : public testing::Test {
 protected:
  Connection holder(const std::string& name, v1::Token::Role role) {
    v1::Token token;
    token.set_name(name);
    token.set_role(role);
    return Connection(
        {server_.address(), folder_.write(name, call(admin_, &v1::Admin::Stub::CreateToken, token).secret()), {}});
  }

  /// With an empty request, which any method takes as one message. `reply` gets the bytes of the first answer.
  static int code_of_method(const Connection& connection, const std::string& path, grpc::ClientContext& context,
                            grpc::ByteBuffer& reply) {
    const grpc::internal::RpcMethod method(path.c_str(), grpc::internal::RpcMethod::NORMAL_RPC);
    grpc::Slice nothing;
    return grpc::internal::BlockingUnaryCall(connection.channel().get(), method, &context,
                                             grpc::ByteBuffer(&nothing, 1), &reply)
        .error_code();
  }

  static int code_of_method(const Connection& connection, const std::string& path) {
    grpc::ByteBuffer reply;
    return code_of_method(connection, path, *connection.context(), reply);
  }

  TempFolder folder_;
  Server server_{
      folder_ / "state",
      {"--log-format", "json", "--config",
       folder_.write("server.toml", "limits = { calls_per_second = 2, queued_jobs = 2, blob_bytes = 100 }")}};
  Connection admin_ = connect(server_);
};

TEST_F(Access, EveryCallNeedsALiveTokenOfTheRightRole) {
  const std::map<std::string, std::string> allowed{
      {"GetJob", "ru"},    {"ListJobs", "ru"},       {"WatchJob", "ru"},       {"ListResults", "ru"},
      {"ListPools", "ru"}, {"ListEnsembles", "ru"},  {"ListCollection", "ru"}, {"SubmitJob", "u"},
      {"ReadJob", "u"},    {"CancelJob", "u"},       {"PauseJob", "u"},        {"ResumeJob", "u"},
      {"RetryJob", "u"},   {"ExtendJob", "u"},       {"DeleteJob", "u"},       {"AcquireTask", "w"},
      {"Heartbeat", "w"},  {"Commit", "w"},          {"ReleaseTask", "w"},     {"StatBlob", "ruw"},
      {"ReadBlob", "ruw"}, {"StatUpload", "uw"},     {"WriteBlob", "uw"},      {"CreateToken", ""},
      {"ListTokens", ""},  {"RevokeToken", ""},      {"CollectGarbage", ""},   {"Snapshot", ""},
      {"LocateBlob", "w"}, {"WriteBlobInPlace", "w"}};
  const std::map<char, Connection> roles{{'r', holder("r", v1::Token::ROLE_READER)},
                                         {'u', holder("u", v1::Token::ROLE_USER)},
                                         {'w', holder("w", v1::Token::ROLE_WORKER)},
                                         {'a', holder("a", v1::Token::ROLE_ADMIN)}};
  const Connection wrong({server_.address(), folder_.write("wrong", "wrong"), {}});
  const Connection revoked = holder("gone", v1::Token::ROLE_ADMIN);
  call(revoked, &v1::Jobs::Stub::ListJobs);
  call(admin_, &v1::Admin::Stub::RevokeToken, parsed<v1::Token>("name: 'gone'"));

  for (const std::string name : {"quarry.v1.Jobs", "quarry.v1.Tasks", "quarry.v1.Blobs", "quarry.v1.Admin"}) {
    const auto& service = *google::protobuf::DescriptorPool::generated_pool()->FindServiceByName(name);
    for (int i = 0; i < service.method_count(); ++i) {
      const std::string method(service.method(i)->name());
      const std::string path = fmt::format("/{}/{}", name, method);
      SCOPED_TRACE(path);
      grpc::ClientContext no_token;
      grpc::ByteBuffer reply;
      EXPECT_EQ(code_of_method(wrong, path, no_token, reply), grpc::UNAUTHENTICATED);
      EXPECT_EQ(code_of_method(wrong, path), grpc::UNAUTHENTICATED);
      EXPECT_EQ(code_of_method(revoked, path), grpc::UNAUTHENTICATED);
      for (const auto& [role, connection] : roles) {
        const int code = code_of_method(connection, path);
        EXPECT_NE(code, grpc::UNAUTHENTICATED);
        EXPECT_EQ(code != grpc::PERMISSION_DENIED, (allowed.at(method) + 'a').find(role) != std::string::npos) << role;
      }
    }
  }
}

TEST_F(Access, SecretsAreNeitherStoredNorLogged) {
  holder("u1", v1::Token::ROLE_USER);
  const std::string secret = contents_of(folder_ / "u1");
  const std::string written =
      contents_of(folder_ / "state/state.db") + contents_of(folder_ / "state/state.db-wal") + server_.err();
  EXPECT_THAT(written, HasSubstr(sha256_of(secret)));
  EXPECT_THAT(written, testing::Not(HasSubstr(secret)));
  EXPECT_EQ(nlohmann::json::parse(server_.err()).at("message"), "token u1 is created");
}

TEST_F(Access, RequestsPastALimitAreRefused) {
  const Connection user = holder("user", v1::Token::ROLE_USER);
  const auto submit = [&](const char* id) {
    return code_of([&] { call(user, &v1::Jobs::Stub::SubmitJob, chain_job(1, 1, id)); });
  };
  EXPECT_THAT((std::array{submit("a"), submit("b"), submit("c"), submit("a")}),
              testing::ElementsAre(0, 0, grpc::RESOURCE_EXHAUSTED, 0));
  v1::CancelJobRequest first;
  first.set_id(call(admin_, &v1::Jobs::Stub::ListJobs).jobs(0).id());
  call(admin_, &v1::Jobs::Stub::CancelJob, first);
  EXPECT_EQ(submit("c"), grpc::OK);
  EXPECT_EQ(code_of([&] { upload(user, std::string(101, 'x')); }), grpc::OUT_OF_RANGE);
  int calls = 5;
  while (calls < 1000 && code_of([&] { call(user, &v1::Jobs::Stub::ListPools); }) == grpc::OK) ++calls;
  EXPECT_THAT(calls, testing::AllOf(testing::Ge(40), testing::Lt(1000)));
}

TEST_F(Access, HealthAndReflectionAnswerWithoutAToken) {
  for (const char* path :
       {"/grpc.health.v1.Health/Check", "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo"}) {
    grpc::ClientContext no_token;
    grpc::ByteBuffer reply;
    EXPECT_EQ(code_of_method(admin_, path, no_token, reply), grpc::OK) << path;
    EXPECT_GT(reply.Length(), 0);
  }
}

}  // namespace
}  // namespace quarry::test
