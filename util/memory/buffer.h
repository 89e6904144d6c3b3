#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <memory>
#include <span>
#include <string_view>

namespace tamis::internal {

// Growable bytes that, unlike a std::string's, are not cleared before they are written.
class Buffer {
 public:
  char* data() { return bytes_.get(); }
  size_t size() const { return size_; }
  size_t capacity() const { return capacity_; }
  std::string_view view() const { return {bytes_.get(), size_}; }

  // Returns `size` bytes to fill. Asking again for the same size gives the same bytes.
  std::span<char> Reset(size_t size) {
    size_ = 0;
    Room(size);
    size_ = size;
    return {data(), size};
  }

  // Makes room for `size` more bytes, and returns the end of the contents, where they may be
  // written. Call SetEnd afterwards to add what was written to the contents.
  char* Room(size_t size) {
    if (size >= capacity_ - size_) [[unlikely]]
      Grow(size_ + size + 1);
    return data() + size_;
  }
  void SetEnd(const char* end) { size_ = static_cast<size_t>(end - data()); }

  void Append(std::string_view bytes) {
    SetEnd(std::copy(bytes.begin(), bytes.end(), Room(bytes.size())));
  }
  void Clear() { size_ = 0; }

 private:
  [[gnu::noinline]] void Grow(size_t needed) {
    capacity_ = std::max(needed, capacity_ + capacity_ / 2);
    auto grown = std::make_unique_for_overwrite<char[]>(capacity_);
    std::copy_n(data(), size_, grown.get());
    bytes_ = std::move(grown);
  }

  std::unique_ptr<char[]> bytes_;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

// Room for one read: on the stack when that is enough, so that the usual read allocates nothing.
class Scratch {
 public:
  Scratch() {}  // NOLINT(modernize-use-equals-default): that would let `Scratch{}` clear the bytes

  std::span<char> Reset(size_t size) {
    return size <= sizeof(small_) ? std::span<char>(small_, size) : large_.Reset(size);
  }

 private:
  char small_[4352];  // a full page and its trailer
  Buffer large_;
};

}  // namespace tamis::internal
