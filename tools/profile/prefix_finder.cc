#include "tools/profile/prefix_finder.h"

#include <algorithm>
#include <cstring>
#include <iterator>
#include <utility>

namespace tamis::tools {
namespace {

// The size of `text` up to its last separator past `from`, or zero. A separator follows a letter or
// a digit, which keeps most binary keys from seeming to have one.
size_t SizeToLastSeparator(std::string_view text, size_t from) {
  constexpr std::string_view kSeparators(":/|#._- \0", 9);
  for (size_t size = text.size(); size > from && size > 1; --size) {
    const auto before = static_cast<uint8_t>(text[size - 2]);
    const bool after_text = before >= '0' && before != 0xff;
    if (after_text && kSeparators.find(text[size - 1]) != std::string_view::npos) return size;
  }
  return 0;
}

void SortByBytes(std::vector<Prefix>& prefixes) {
  std::ranges::sort(prefixes, [](const Prefix& one, const Prefix& other) {
    return one.tally.bytes != other.tally.bytes ? one.tally.bytes > other.tally.bytes
                                                : one.text < other.text;
  });
}

}  // namespace

Tally Prefix::Rest() const {
  Tally rest = tally;
  for (const Prefix& child : children) rest = rest - child.tally;
  return rest;
}

size_t PrefixFinder::Add(std::string_view key, const Tally& tally) {
  const size_t size = std::min(key.size(), kLongest);
  const size_t most = std::min(size, last_size_);
  size_t shared = 0;
  while (shared + 8 <= most && std::memcmp(&key[shared], &last_[shared], 8) == 0) shared += 8;
  while (shared < most && key[shared] == last_[shared]) ++shared;
  CloseLongerThan(shared);
  open_[top_].one_row = false;
  if (size > shared) {
    Open& whole = open_[++top_];
    whole.size = size;
    whole.before = total_;
    whole.one_row = true;
  }
  total_ += tally;
  // Few bytes differ as a rule, and for so few a loop is quicker than a call.
  for (size_t i = shared; i < size; ++i) last_[i] = key[i];
  last_size_ = size;
  return shared;
}

inline void PrefixFinder::CloseLongerThan(size_t shared) {
  while (open_[top_].size > shared) {
    Open& prefix = open_[top_];
    const size_t below = open_[top_ - 1].size;
    if (IsLarge(total_ - prefix.before)) Keep(prefix, std::max(below, shared));
    // The shared bytes are a prefix of their own, which began with the same key.
    if (below < shared) {
      prefix.size = shared;
    } else {
      --top_;
    }
  }
}

void PrefixFinder::Keep(const Open& prefix, size_t parent_size) {
  found_.push_back({std::string(last_.data(), prefix.size), parent_size, total_ - prefix.before,
                    prefix.one_row});
  if (found_.size() > forget_at_) ForgetSmall();
}

void PrefixFinder::ForgetSmall() {
  std::erase_if(found_, [this](const Found& found) { return !IsLarge(found.tally); });
  forget_at_ = 2 * found_.size();
}

Prefix PrefixFinder::Finish() {
  CloseLongerThan(0);
  ForgetSmall();
  std::vector<Found> outermost;
  for (Found& found : found_) {
    while (!outermost.empty() && outermost.back().text.starts_with(found.text)) {
      found.children.push_back(std::move(outermost.back()));
      outermost.pop_back();
    }
    outermost.push_back(std::move(found));
  }
  Prefix root{.text = "", .tally = total_};
  for (const Found& found : outermost) Choose(found, /*outermost=*/true, root.children);
  SortByBytes(root.children);
  return root;
}

// Keys branch at every digit of an id, and those branches say nothing. A prefix is named if it ends
// in a separator or adds a word; and at the first branch, so that any keys get some breakdown.
void PrefixFinder::Choose(const Found& found, bool outermost, std::vector<Prefix>& chosen) const {
  constexpr size_t kWordSize = 3;
  constexpr uint64_t kLargeRow = 1024;
  if (found.one_row &&
      (found.tally.bytes * 10 < total_.bytes || found.tally.bytes < kLargeRow * found.tally.keys))
    return;
  const size_t separated = SizeToLastSeparator(found.text, found.parent_size);
  Prefix prefix{.text = separated > 0 ? found.text.substr(0, separated) : found.text,
                .tally = found.tally};
  for (const Found& child : found.children)
    Choose(child, found.tally.keys == total_.keys, prefix.children);
  if (separated > 0 || found.text.size() >= found.parent_size + kWordSize ||
      (outermost && prefix.Rest().keys * 10 > prefix.tally.keys)) {
    SortByBytes(prefix.children);
    chosen.push_back(std::move(prefix));
  } else {
    std::ranges::move(prefix.children, std::back_inserter(chosen));
  }
}

}  // namespace tamis::tools
