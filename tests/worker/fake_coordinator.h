// A coordinator in memory, which hands out a list of tasks and then tells the worker to stop.
#pragma once

#include <algorithm>
#include <deque>
#include <functional>
#include <map>
#include <utility>

#include "common/rpc/sha256.h"
#include "worker/runtime/coordinator.h"
#include "worker/runtime/interruption.h"

namespace quarry::worker {

class FakeCoordinator final : public Coordinator {
 public:
  v1::AcquireTaskResponse acquire(const v1::Pool& pool) override {
    callers.push_back(pool);
    v1::AcquireTaskResponse answer;
    if (!pool.has_group() && !pool.stays_whole() && split_ranks > 0) {
      answer.set_split_ranks(std::exchange(split_ranks, 0));
    } else if (!tasks.empty() && (!pool.has_group() || tasks.size() > tasks_for_whole_pool)) {
      *answer.mutable_task() = tasks.front();
      tasks.pop_front();
    } else if (pool.has_group()) {
      answer.set_rejoin(true);
    } else {
      throw Interruption(Interruption::Cause::stopping);
    }
    return answer;
  }

  void commit(v1::CommitRequest request) override {
    for (const v1::ConfigurationResult& result : request.results()) results.push_back(result);
    commits.push_back(std::move(request));
  }

  void release(v1::ReleaseTaskRequest::Reason reason, const v1::Failure& failure) override {
    releases.emplace_back(reason, failure);
  }

  std::unique_ptr<formats::ByteSource> open_blob(const std::string& name) override {
    return std::make_unique<Source>(blobs.at(name));
  }
  std::unique_ptr<Upload> upload() override { return std::make_unique<Sink>(*this); }
  void pause() override {}
  LeaseStatus report(std::uint64_t update, const std::string& activity, const std::string& warning) override {
    last_warning = warning;
    return lease_status(update, activity);
  }

  std::deque<v1::Task> tasks;
  /// If it is set, the pool is first told to split, and rejoins for the last `tasks_for_whole_pool` tasks.
  std::uint32_t split_ranks = 0;
  std::size_t tasks_for_whole_pool = 0;
  std::function<LeaseStatus(std::uint64_t, const std::string&)> lease_status = [](auto, const auto&) {
    return LeaseStatus{};
  };
  /// So many uploads break before one succeeds.
  int broken_uploads = 0;

  std::vector<v1::Pool> callers;
  std::map<std::string, std::string> blobs;
  int uploads = 0;
  std::string last_warning;
  std::vector<v1::CommitRequest> commits;
  std::vector<v1::ConfigurationResult> results;
  std::vector<std::pair<v1::ReleaseTaskRequest::Reason, v1::Failure>> releases;

 private:
  struct Source final : formats::ByteSource {
    explicit Source(std::string content) : text(std::move(content)) {}
    [[nodiscard]] std::uint64_t size() const override { return text.size(); }
    void read(std::uint64_t offset, std::span<std::byte> bytes) override {
      text.copy(reinterpret_cast<char*>(bytes.data()), bytes.size(), offset);
    }
    std::string text;
  };

  struct Sink final : Upload {
    explicit Sink(FakeCoordinator& coordinator) : owner(coordinator) {}
    void write(std::span<const std::byte> bytes) override {
      text.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
      if (text.size() > 10000 && owner.broken_uploads > 0) {
        --owner.broken_uploads;
        throw Interruption(Interruption::Cause::coordinator_away);
      }
    }
    std::string finish() override {
      ++owner.uploads;
      return owner.blobs.emplace(sha256_of(text), text).first->first;
    }
    FakeCoordinator& owner;
    std::string text;
  };
};

}  // namespace quarry::worker
