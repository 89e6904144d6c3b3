// An engine on a std::map, which records its calls and can be made to lie. For one thread.
#pragma once

#include <cstdint>
#include <iterator>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "bench/engine.h"
#include "bench/runner.h"

namespace tamis::bench {

enum class Lie : uint8_t {
  kNone,
  kWrongValue,      // the last byte of one value
  kShortValue,      // one value lacks its last byte
  kStaleValue,      // one key keeps its first value
  kLostKey,         // one key is never stored
  kLostUpdate,      // every key keeps its first value
  kLostInsert,      // a key with a suffix is never stored
  kIdleRange,       // a range delete does nothing
  kRefusedKey,      // a conditional put of one new key fails
  kLostDelete,      // one key cannot be deleted
  kFalsePresent,    // a get of an absent key gives the next row's value
  kSkippedRow,      // a step passes over one key
  kRepeatedRow,     // a step stays on one key
  kEarlyEnd,        // a step ends the scan at one key
  kExtraRow,        // a row follows the last
  kLateSeek,        // a seek passes over an equal key
  kSwappedAnswers,  // a multiget exchanges its first and last answers
  kMissingAnswer,   // a multiget leaves out its last answer
  kLostIncrement,   // increments of one key do nothing
  kWrongSum,        // increments of one key return the value from before
  kLostCredit,      // what is transferred to one key never arrives
};

struct FakeState {
  Lie lie = Lie::kNone;
  std::map<std::string, std::string, std::less<>> rows;
  std::vector<std::string> puts;
  std::vector<std::string> gets;
  std::vector<std::string> seeks;  // each on a new iterator
  std::vector<std::string> later_seeks;
  std::vector<std::string> increments;
  std::vector<std::pair<std::string, std::string>> transfers;
  std::vector<size_t> multigets;  // the number of keys in each
  int commits = 0;
  int steps = 0;
  int unsettled_reads = 0;
  int opens = 0;
  bool settled = true;
  bool sync = false;  // of the last client
};

class FakeClient final : public Client {
 public:
  static constexpr std::string_view kVictim = "0000000000000500";

  explicit FakeClient(FakeState& state) : state_(state) {}

  void Put(std::string_view key, std::string_view value) override {
    state_.settled = false;
    state_.puts.emplace_back(key);
    if (Lies(Lie::kLostKey, key)) return;
    if (Lies(Lie::kStaleValue, key) && state_.rows.contains(key)) return;
    if (state_.lie == Lie::kLostUpdate && state_.rows.contains(key)) return;
    if (state_.lie == Lie::kLostInsert && key.size() > kVictim.size()) return;
    std::string& stored = state_.rows[std::string(key)] = value;
    if (Lies(Lie::kWrongValue, key)) stored.back() ^= 1;
    if (Lies(Lie::kShortValue, key)) stored.pop_back();
    if (Lies(Lie::kExtraRow, key)) state_.rows["extra"] = value;
  }
  void Delete(std::string_view key) override {
    if (!Lies(Lie::kLostDelete, key)) state_.rows.erase(std::string(key));
  }
  void BatchPut(std::string_view key, std::string_view value) override { Put(key, value); }
  void BatchDelete(std::string_view key) override { Delete(key); }
  void Commit() override { ++state_.commits; }

  bool PutIfAbsent(std::string_view key, std::string_view value) override {
    if (state_.rows.contains(key) || Lies(Lie::kRefusedKey, key)) return false;
    Put(key, value);
    return true;
  }
  void BulkPut(std::string_view key, std::string_view value) override { Put(key, value); }
  void FinishBulk() override { ++state_.commits; }
  void DeleteRange(std::string_view begin, std::string_view end) override {
    if (state_.lie == Lie::kIdleRange) return;
    state_.rows.erase(state_.rows.lower_bound(begin), state_.rows.lower_bound(end));
  }

  uint64_t Transfer(std::string_view from, std::string_view to, int64_t amount) override {
    state_.transfers.emplace_back(from, to);
    Add(from, -amount);
    if (!Lies(Lie::kLostCredit, to)) Add(to, amount);
    return 0;
  }
  std::optional<int64_t> Increment(std::string_view key) override {
    state_.increments.emplace_back(key);
    return Add(key, Lies(Lie::kLostIncrement, key) ? 0 : 1) - (Lies(Lie::kWrongSum, key) ? 1 : 0);
  }

  Answer Get(std::string_view key) override {
    state_.gets.emplace_back(key);
    const std::optional<Row> row = MoveTo(state_.rows.lower_bound(key));
    if (!row || (row->key != key && state_.lie != Lie::kFalsePresent)) return std::nullopt;
    return row->value;
  }

  std::span<const Answer> MultiGet(std::span<const std::string_view> keys) override {
    state_.multigets.push_back(keys.size());
    answers_.clear();
    for (const std::string_view key : keys) answers_.push_back(Get(key));
    if (state_.lie == Lie::kSwappedAnswers) std::swap(answers_.front(), answers_.back());
    if (state_.lie == Lie::kMissingAnswer) answers_.pop_back();
    return answers_;
  }

  std::optional<Row> First() override { return MoveTo(state_.rows.begin()); }
  std::optional<Row> Last() override { return MoveTo(Before(state_.rows.end())); }
  std::optional<Row> Seek(std::string_view key) override {
    return SeekTo(state_.seeks.emplace_back(key));
  }
  std::optional<Row> SeekAgain(std::string_view key) override {
    return SeekTo(state_.later_seeks.emplace_back(key));
  }
  std::optional<Row> Next() override {
    return Step([](Place place) { return std::next(place); });
  }
  std::optional<Row> Prev() override {
    return Step([this](Place place) { return Before(place); });
  }

 private:
  using Place = decltype(FakeState::rows)::iterator;

  bool Lies(Lie lie, std::string_view key) const { return state_.lie == lie && key == kVictim; }

  int64_t Add(std::string_view key, int64_t by) {
    const int64_t sum = std::stoll(state_.rows.at(std::string(key))) + by;
    Put(key, std::to_string(sum));
    return sum;
  }

  Place Before(Place place) {
    return place == state_.rows.begin() ? state_.rows.end() : std::prev(place);
  }

  std::optional<Row> SeekTo(std::string_view key) {
    return MoveTo(state_.lie == Lie::kLateSeek ? state_.rows.upper_bound(key)
                                               : state_.rows.lower_bound(key));
  }

  std::optional<Row> Step(auto after) {
    ++state_.steps;
    if (Lies(Lie::kSkippedRow, place_->first)) return MoveTo(after(after(place_)));
    if (Lies(Lie::kRepeatedRow, place_->first)) return MoveTo(place_);
    if (Lies(Lie::kEarlyEnd, place_->first)) return std::nullopt;
    return MoveTo(after(place_));
  }

  std::optional<Row> MoveTo(Place place) {
    if (!state_.settled) ++state_.unsettled_reads;
    place_ = place;
    if (place == state_.rows.end()) return std::nullopt;
    return Row{place->first, place->second};
  }

  FakeState& state_;
  Place place_;
  std::vector<Answer> answers_;
};

class FakeEngine final : public Engine {
 public:
  // Every engine that it opens has the same rows, as if the folder were never emptied.
  static EngineOpener On(FakeState& state) {
    return [&state](const Settings&) { return std::make_unique<FakeEngine>(state); };
  }

  explicit FakeEngine(FakeState& state) : state_(state) { ++state_.opens; }

  bool Has(Feature /*feature*/) const override { return true; }
  std::unique_ptr<Client> NewClient(bool sync) override {
    state_.sync = sync;
    return std::make_unique<FakeClient>(state_);
  }
  void Flush() override {}
  void Compact() override {}
  void Settle() override { state_.settled = true; }
  void Close() override {}
  std::string Describe() override { return "a map"; }
  std::string Stats() override { return ""; }
  std::string ListTables() override { return ""; }
  std::optional<ReadCounts> CountReads() override {
    return ReadCounts{.data_reads = state_.gets.size(), .bytes_read = 7 * state_.gets.size()};
  }
  BytesWritten CountWrites() override { return {state_.puts.size()}; }
  std::optional<TableCounts> CountTables() override { return std::nullopt; }

 private:
  FakeState& state_;
};

}  // namespace tamis::bench
