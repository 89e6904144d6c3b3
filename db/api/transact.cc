// Db::Begin, and Db::Transact with its rules for trying again.
#include <algorithm>
#include <chrono>
#include <memory>
#include <optional>
#include <utility>

#include "db/api/transaction_state.h"
#include "db/commit/priority.h"
#include "db/engine/engine.h"
#include "tamis/db.h"
#include "util/error.h"

namespace tamis {
namespace {

using Duration = std::chrono::steady_clock::duration;

// The first tries claim nothing. The next claim what the try before them read. If the function
// reads something else each time, that does not help, so the last claim whole families.
constexpr int kTriesWithoutClaim = 3;
constexpr int kTriesBeforeClaimingFamilies = 5;
constexpr int kMostTries = 10;

Duration LongestClaim(Duration slowest_work) {
  return std::clamp<Duration>(4 * slowest_work, std::chrono::seconds(1), std::chrono::seconds(10));
}

}  // namespace

Transaction Db::Begin() const {
  return Transaction(std::make_shared<internal::TransactionState>(default_, /*managed=*/false));
}

Status Db::Transact(const std::function<Status(Transaction&)>& work,
                    const WriteOptions& options) const {
  if (!work) return internal::InvalidArgument("Transact needs a function to run");
  internal::ReadSet claim;
  Duration slowest_work{};
  for (int tries = 1;; ++tries) {
    std::optional<internal::Priority::Turn> turn;
    if (tries > kTriesWithoutClaim && !claim.families().empty()) {
      TAMIS_RETURN_IF_ERROR(default_.engine_->CheckWritable());
      turn.emplace(default_.engine_->write_side().priority(), claim, LongestClaim(slowest_work));
    }
    const auto state = std::make_shared<internal::TransactionState>(default_, /*managed=*/true);
    Transaction transaction(state);
    TAMIS_RETURN_IF_ERROR(state->status());

    // The first try is the usual one, and is spared the clock. One with a claim may be slow only
    // because it waits for a writer that it holds back.
    const bool timed = tries > 1 && !turn;
    const auto start = timed ? std::chrono::steady_clock::now() : internal::Priority::Time();
    TAMIS_RETURN_IF_ERROR(work(transaction));
    if (timed) slowest_work = std::max(slowest_work, std::chrono::steady_clock::now() - start);

    internal::ReadSet reads;
    Status status = state->Commit(options, &reads);
    if (status.code() != StatusCode::kConflict || tries == kMostTries) return status;
    turn.reset();
    if (reads.first_expiry() <= default_.engine_->timeline().time().latest()) {
      claim = internal::ReadSet();  // No claim can stop a value from expiring.
    } else if (tries < kTriesBeforeClaimingFamilies) {
      claim = std::move(reads);
    } else {
      claim.AddFamiliesOf(reads);
    }
  }
}

}  // namespace tamis
