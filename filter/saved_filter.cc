#include "filter/saved_filter.h"

#include <algorithm>
#include <array>
#include <random>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <tuple>
#include <utility>
#include <vector>

#include "util/coding.h"
#include "util/error.h"
#include "util/hash.h"

namespace tamis::internal {
namespace {

constexpr std::string_view kSavedFilterMagic = "TamisBF\n";
constexpr uint32_t kSavedFilterVersion = 1;
// The bits of the header's flags.
constexpr uint16_t kGrowsFlag = 1;
constexpr uint16_t kLowercaseFlag = 2;
constexpr size_t kSavedHeaderSize = 24;
constexpr size_t kSavedStageSize = 16;
constexpr uint64_t kSavedPartSize = uint64_t{1} << 20;

// The file is a series of parts. Each is followed by its checksum, which is seeded with the
// previous checksum.
class PartWriter {
 public:
  explicit PartWriter(WritableFile& file) : file_(file) {}

  std::string& part() { return part_; }
  Status Finish() {
    checksum_ = Checksum(part_, checksum_);
    PutFixed(part_, checksum_);
    Status status = file_.Append(part_);
    part_.clear();
    return status;
  }

 private:
  WritableFile& file_;
  std::string part_;
  uint32_t checksum_ = 0;
};

class PartReader {
 public:
  PartReader(const ReadableFile& file, const std::filesystem::path& path, uint64_t size)
      : file_(file), path_(path), size_(size) {}

  uint64_t remaining() const { return size_ - offset_; }
  Status Damage(std::string_view what) const { return Corruption(path_, offset_, what); }
  Status CutShort() const { return Corruption(path_, size_, "the filter is cut short"); }

  Status Read(std::span<char> part) {
    std::array<char, sizeof(checksum_)> stored{};
    if (remaining() < part.size() + stored.size()) return CutShort();
    TAMIS_ASSIGN_OR_RETURN(const size_t first, file_.Read(offset_, part));
    TAMIS_ASSIGN_OR_RETURN(const size_t second, file_.Read(offset_ + part.size(), stored));
    if (first + second != part.size() + stored.size()) return CutShort();
    checksum_ = Checksum({part.data(), part.size()}, checksum_);
    if (checksum_ != Load<uint32_t>(stored.data())) return Damage("the checksum does not match");
    offset_ += first + second;
    return {};
  }

 private:
  const ReadableFile& file_;
  const std::filesystem::path& path_;
  uint64_t size_;
  uint64_t offset_ = 0;
  uint32_t checksum_ = 0;
};

Status WriteBloomStack(const BloomStack& stack, WritableFile& file) {
  PartWriter writer(file);
  const size_t stages = stack.size();
  writer.part() = kSavedFilterMagic;
  PutFixed(writer.part(), kSavedFilterVersion);
  PutFixed(writer.part(), static_cast<uint16_t>((stack.grows() ? kGrowsFlag : 0) |
                                                (stack.lowercase() ? kLowercaseFlag : 0)));
  PutFixed(writer.part(), static_cast<uint16_t>(stages));
  PutFixed(writer.part(), stack.rate());
  TAMIS_RETURN_IF_ERROR(writer.Finish());
  for (size_t index = 0; index < stages; ++index) {
    const BloomStage& stage = stack.stage(index);
    const BloomShape& shape = stage.shape();
    PutFixed(writer.part(), shape.line_count);
    PutFixed(writer.part(), shape.hash_count);
    PutFixed(writer.part(), shape.capacity);
    TAMIS_RETURN_IF_ERROR(writer.Finish());
    for (uint64_t offset = 0; offset < shape.bytes(); offset += kSavedPartSize) {
      stage.AppendBytes(offset, std::min(kSavedPartSize, shape.bytes() - offset), writer.part());
      TAMIS_RETURN_IF_ERROR(writer.Finish());
    }
    // The count is read after the lines, so that it includes the keys added during the save. With
    // too low a count, the loaded filter would grow late and miss its rate.
    PutFixed(writer.part(), stage.added().load());
    TAMIS_RETURN_IF_ERROR(writer.Finish());
  }
  TAMIS_RETURN_IF_ERROR(file.Sync());
  return file.Close();
}

Result<std::unique_ptr<BloomStage>> ReadBloomStage(PartReader& reader) {
  std::array<char, kSavedStageSize> fields{};
  TAMIS_RETURN_IF_ERROR(reader.Read(fields));
  Decoder decoder({fields.data(), fields.size()});
  const BloomShape shape{.line_count = decoder.Fixed<uint32_t>(),
                         .hash_count = decoder.Fixed<uint32_t>(),
                         .capacity = decoder.Fixed<uint64_t>()};
  if (!shape.valid()) return reader.Damage("the filter's size is impossible");
  if (shape.bytes() > reader.remaining()) return reader.CutShort();
  TAMIS_ASSIGN_OR_RETURN(std::unique_ptr<BloomStage> stage, BloomStage::Create(shape));
  for (uint64_t offset = 0; offset < shape.bytes(); offset += kSavedPartSize) {
    TAMIS_RETURN_IF_ERROR(reader.Read(
        stage->bytes().subspan(offset, std::min(kSavedPartSize, shape.bytes() - offset))));
  }
  std::array<char, sizeof(uint64_t)> added{};
  TAMIS_RETURN_IF_ERROR(reader.Read(added));
  stage->added() = Load<uint64_t>(added.data());
  return stage;
}

}  // namespace

Status SaveBloomStack(const BloomStack& stack, FileSystem& files,
                      const std::filesystem::path& path) {
  namespace fs = std::filesystem;
  // A rename would replace a link or a device itself, and would forget who may read the old file.
  std::error_code error;
  const fs::file_status old = fs::status(path, error);
  if (!path.has_filename() || (fs::exists(old) && !fs::is_regular_file(old))) {
    return InvalidArgument("cannot save a filter as \"", path, "\", which is not a file");
  }
  fs::path target = fs::canonical(path, error);
  if (error) target = path;
  const fs::path folder = target.has_parent_path() ? target.parent_path() : ".";

  std::random_device random;
  const fs::path scratch = folder / Concat(".tamis-filter-", random(), "-", random(), ".tmp");
  Result<std::unique_ptr<WritableFile>> file = files.CreateFile(scratch, WriteMode::kPlain);
  Status status = file.status();
  if (status.ok()) {
    if (fs::exists(old)) fs::permissions(scratch, old.permissions(), error);
    status = WriteBloomStack(stack, **file);
    if (status.ok()) status = files.RenameFile(scratch, target);
    if (!status.ok()) std::ignore = files.RemoveFile(scratch);
  }
  if (status.ok()) status = files.SyncDirectory(folder);
  return status.ok() ? status : Error(status.code(), "cannot save ", path, ": ", status.message());
}

Result<std::unique_ptr<BloomStack>> ReadBloomStack(const ReadableFile& file,
                                                   const std::filesystem::path& path) {
  TAMIS_ASSIGN_OR_RETURN(const uint64_t size, file.Size());
  std::array<char, kSavedHeaderSize> header{};
  TAMIS_RETURN_IF_ERROR(file.Read(0, header).status());
  Decoder decoder({header.data(), header.size()});
  if (decoder.Bytes(kSavedFilterMagic.size()) != kSavedFilterMagic) {
    return Error(StatusCode::kCorruption, path, " is not a Tamis filter");
  }
  PartReader reader(file, path, size);
  TAMIS_RETURN_IF_ERROR(reader.Read(header));
  if (const auto version = decoder.Fixed<uint32_t>(); version != kSavedFilterVersion) {
    return UnsupportedFormat(path, Concat("filter format ", version));
  }
  const auto flags = decoder.Fixed<uint16_t>();
  const bool grows = (flags & kGrowsFlag) != 0;
  const auto count = decoder.Fixed<uint16_t>();
  const auto rate = decoder.Fixed<double>();
  if (flags > (kGrowsFlag | kLowercaseFlag) || count < 1 ||
      count > (grows ? BloomStack::kMaxStages : 1) || !IsBloomRate(rate) ||
      (grows && rate < kMinBloomRate)) {
    return Corruption(path, 0, "the filter's header is impossible");
  }
  std::vector<std::unique_ptr<BloomStage>> stages(count);
  for (std::unique_ptr<BloomStage>& stage : stages) {
    TAMIS_ASSIGN_OR_RETURN(stage, ReadBloomStage(reader));
  }
  if (reader.remaining() > 0) return reader.Damage("bytes follow the end of the filter");
  auto stack = std::make_unique<BloomStack>(grows, rate, std::move(stages));
  stack->set_lowercase((flags & kLowercaseFlag) != 0);
  return stack;
}

}  // namespace tamis::internal
