#include "server/scheduler/coordinator.h"

#include <algorithm>
#include <set>
#include <utility>

#include "common/rpc/sha256.h"

namespace quarry::server {

Coordinator::Coordinator(Store& store, BlobStore& blobs, Timing timing, Clock clock, const Limits& limits)
    : store_(store),
      timing_(timing),
      clock_(std::move(clock)),
      jobs_(store),
      queue_(store, jobs_, wakeups_, limits.queued_jobs, clock_),
      pools_(wakeups_, timing, clock_),
      leases_(store, jobs_, queue_, clock_),
      tokens_(store, blobs.reserve()),
      disk_(store, blobs.reserve(), wakeups_, timing, clock_),
      garbage_(store, blobs, leases_, clock_),
      snapshots_(store, blobs, leases_),
      cache_(store, blobs, jobs_),
      feeder_(store, queue_),
      policy_(store, jobs_, queue_, pools_, leases_, timing, clock_),
      splits_(store, jobs_, queue_, pools_, leases_),
      dispatcher_(store, blobs, wakeups_, jobs_, queue_, pools_, leases_, policy_, splits_, cache_, timing, clock_),
      committer_(store, blobs, wakeups_, jobs_, queue_, pools_, leases_, garbage_, policy_, splits_, cache_, feeder_),
      planner_(store, blobs, jobs_, feeder_),
      admission_(store, blobs, jobs_, queue_, leases_, planner_),
      statuses_(store, jobs_, pools_, leases_, disk_),
      control_(store, blobs.reserve(), jobs_, queue_, leases_, planner_, statuses_),
      listings_(store, jobs_, pools_, leases_, disk_, statuses_),
      watchers_(store, wakeups_, statuses_, timing, limits.watchers) {}

void Coordinator::close() {
  Lock lock(mutex_);
  wakeups_.close();
  watchers_.drain(lock);
}

v1::JobStatus Coordinator::submit(const v1::SubmitJobRequest& request, const Caller& caller) {
  // Validating a large scan takes long, so it holds the mutex only to look up an ensemble.
  const std::vector<Submission> parts = validated(request, [&](v1::Job& job) {
    const Lock lock(mutex_);
    admission_.resolve_input(job, caller);
  });
  const Lock lock(mutex_);
  return statuses_.of(admission_.submit(request, parts, caller));
}

v1::JobStatus Coordinator::cancel(const std::string& id, const Caller& caller) {
  const Lock lock(mutex_);
  return control_.cancel(id, caller);
}

v1::JobStatus Coordinator::set_paused(const std::string& id, bool paused, const Caller& caller) {
  const Lock lock(mutex_);
  return control_.set_paused(id, paused, caller);
}

v1::JobStatus Coordinator::retry(const std::string& id, const Caller& caller) {
  const Lock lock(mutex_);
  return control_.retry(id, caller);
}

v1::JobStatus Coordinator::extend(const std::string& id, std::int64_t configurations, const Caller& caller) {
  const Lock lock(mutex_);
  return control_.extend(id, configurations, caller);
}

v1::JobStatus Coordinator::delete_job(const std::string& id, const Caller& caller) {
  const Lock lock(mutex_);
  return control_.remove(id, caller);
}

v1::GetJobResponse Coordinator::get_job(const std::string& id, const Caller& caller) {
  const Lock lock(mutex_);
  return listings_.job(id, caller);
}

v1::ListJobsResponse Coordinator::list_jobs(const std::string& page_token) {
  const Lock lock(mutex_);
  return listings_.jobs(page_token);
}

v1::ListResultsResponse Coordinator::list_results(const v1::ListResultsRequest& request, const Caller& caller) {
  const Lock lock(mutex_);
  return listings_.results(request, caller);
}

v1::ListEnsemblesResponse Coordinator::list_ensembles(const v1::ListEnsemblesRequest& request, const Caller& caller) {
  const Lock lock(mutex_);
  return listings_.ensembles(request, caller);
}

v1::ListPoolsResponse Coordinator::list_pools() {
  const Lock lock(mutex_);
  return listings_.pools();
}

void Coordinator::watch(const v1::WatchJobRequest& request, const Sender& send, const IsCancelled& is_cancelled,
                        const Caller& caller) {
  Lock lock(mutex_);
  watchers_.watch(jobs_.find(request.id(), caller), request, send, is_cancelled, lock);
}

v1::AcquireTaskResponse Coordinator::acquire(const v1::Pool& pool, const IsCancelled& is_cancelled) {
  Lock lock = lock_for_worker();
  return dispatcher_.acquire(pool, is_cancelled, lock);
}

v1::HeartbeatResponse Coordinator::heartbeat(const v1::HeartbeatRequest& request) {
  const Lock lock = lock_for_worker();
  return dispatcher_.heartbeat(request);
}

v1::CommitResponse Coordinator::commit(const v1::CommitRequest& request) {
  const Lock lock = lock_for_worker();
  return committer_.commit(request);
}

void Coordinator::release(const v1::ReleaseTaskRequest& request) {
  const Lock lock(mutex_);
  dispatcher_.release(request);
}

v1::Token Coordinator::create_token(v1::Token token) {
  const Lock lock(mutex_);
  return tokens_.create(std::move(token));
}

v1::ListTokensResponse Coordinator::list_tokens() {
  const Lock lock(mutex_);
  return tokens_.list();
}

v1::Token Coordinator::revoke_token(const std::string& name) {
  const Lock lock(mutex_);
  return tokens_.revoke(name);
}

std::optional<Caller> Coordinator::holder_of(std::string_view secret) {
  const std::string digest = sha256_of(secret);
  if (std::optional<Caller> holder = tokens_.cached_holder(digest)) return holder;
  const Lock lock = lock_for_worker();
  return tokens_.load_holder(digest);
}

v1::CollectGarbageResponse Coordinator::collect_garbage() {
  Lock lock(mutex_);
  return garbage_.collect_all(disk_.is_full(), lock);
}

v1::SnapshotResponse Coordinator::snapshot() {
  Lock lock(mutex_);
  return snapshots_.take(lock);
}

std::vector<std::string> Coordinator::expire_leases() {
  const Time asked = clock_();
  const Lock lock(mutex_);
  // If this call had to wait long for the mutex, behind a slow disk say, then so did the heartbeats.
  if (clock_() - asked > timing_.lease / 10) leases_.renew_all();
  queue_.charge(leases_.holdings());
  std::vector<std::string> losers = dispatcher_.expire_leases();
  pools_.remove_disconnected();
  garbage_.sweep();
  return losers;
}

void Coordinator::renew_leases() {
  const Lock lock(mutex_);
  leases_.renew_all();
}

void Coordinator::keep_reserve() {
  const Lock lock(mutex_);
  disk_.keep_reserve();
}

void Coordinator::note_full_disk() {
  const Lock lock(mutex_);
  disk_.note_full();
}

void Coordinator::local_pool_starts(const std::string& id) {
  const Lock lock(mutex_);
  pools_.local_pool_starts(id);
}

bool Coordinator::local_pool_stops() {
  const Lock lock(mutex_);
  pools_.local_pool_stops();
  return !leases_.tasks_held_by(pools_.local_id()).empty();
}

void Coordinator::local_pool_ended(const std::string& log_tail) {
  const Lock lock(mutex_);
  dispatcher_.local_pool_ended(log_tail);
}

Seconds Coordinator::local_checkpoint_time() {
  const Lock lock(mutex_);
  const v1::Pool* pool = pools_.find(pools_.local_id());
  return Seconds(pool != nullptr ? pool->checkpoint_seconds() : 0);
}

int Coordinator::waiting_tasks(const v1::Pool& pool, int most) {
  const Lock lock(mutex_);
  return std::min(most, queue_.count_tasks_for(pool, most) + splits_.chains_to_spread(pool));
}

void Coordinator::note_held_back(const std::string& name, const std::string& reason) {
  const Lock lock(mutex_);
  pools_.note_held_back(name, reason);
}

std::vector<v1::JobStatus> Coordinator::running_jobs() {
  const Lock lock(mutex_);
  return listings_.running_jobs();
}

std::map<std::uint64_t, std::string> Coordinator::raw_results_after(const std::string& id, std::uint64_t event) {
  const Lock lock(mutex_);
  return store_.raw_results_after(jobs_.with_id(id), event);
}

std::vector<v1::Failure> Coordinator::failures(const std::string& id, int most) {
  const Lock lock(mutex_);
  return store_.failures(jobs_.with_id(id), most);
}

Counters Coordinator::counters() {
  const Lock lock(mutex_);
  std::set<std::string_view> busy;
  for (const auto& [task, lease] : leases_.all()) busy.insert(lease.pool);
  return {.tasks = store_.count_tasks(),
          .idle_pools = std::ranges::distance(pools_.idle()),
          .busy_pools = std::ssize(busy),
          .watchers = watchers_.count(),
          .commits = committer_.count(),
          .lost_leases = leases_.lost()};
}

Lock Coordinator::lock_for_worker() {
  const Lock turn(turnstile_);
  return Lock(mutex_);
}

}  // namespace quarry::server
