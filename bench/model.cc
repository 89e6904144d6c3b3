// The file is one line of flags, a byte for the latest version, and then either kUniform and the
// version of all keys, or kEach and the version of each.
#include "bench/model.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "bench/errors.h"

namespace tamis::bench {
namespace {

constexpr char kUniform = 'u';
constexpr char kEach = 'e';

std::string DescribeShape(const Settings& settings) {
  if (!settings.listed_keys) return settings.key_shape;
  size_t digest = 0;
  for (const std::string& key : *settings.listed_keys) digest += std::hash<std::string>()(key);
  return fmt::format("file:{:016x}", digest);
}

}  // namespace

Model::Model(const Settings& settings)
    : flags_(fmt::format("--engine={} --num={} --key_shape={} --key_prefix={} --key_size={} "
                         "--value_size={} --compression_ratio={}",
                         settings.engine, settings.num, DescribeShape(settings),
                         settings.key_prefix.size(), settings.key_size, settings.value_size,
                         settings.compression_ratio)),
      num_(settings.num),
      versions_{Version::kAbsent} {}

void Model::NextVersion() {
  version_ = static_cast<Version>((static_cast<int>(version_) % 255) + 1);
}

void Model::SetAll(Version version) { versions_ = std::vector{version}; }

void Model::Set(Entry entry) {
  if (uniform()) versions_ = std::vector(num_, versions_.front());
  versions_[entry.number] = entry.version;
}

uint32_t Model::CountStored() const {
  if (uniform()) return versions_.front() == Version::kAbsent ? 0 : num_;
  return num_ - static_cast<uint32_t>(std::ranges::count(versions_, Version::kAbsent));
}

std::vector<Entry> Model::Rows() const {
  std::vector<Entry> rows;
  rows.reserve(CountStored());
  for (uint32_t number = 0; number < num_; ++number) {
    if (const Entry entry = Get(number); entry.version != Version::kAbsent) rows.push_back(entry);
  }
  return rows;
}

void Model::Save(const std::filesystem::path& file) const {
  std::ofstream out(file, std::ios::binary);
  out << flags_ << '\n' << static_cast<char>(version_) << (uniform() ? kUniform : kEach);
  out.write(reinterpret_cast<const char*>(versions_.data()), std::ssize(versions_));
  out.close();
  if (!out) throw Error(fmt::format("cannot write {}", file.string()));
}

void Model::Load(const std::filesystem::path& file) {
  std::ifstream in(file, std::ios::binary);
  std::string flags;
  if (!std::getline(in, flags)) {
    throw Error(
        fmt::format("--use_existing_db=1 needs {}, which a finished run of db_bench leaves to say "
                    "what it wrote",
                    file.string()));
  }
  if (flags != flags_) {
    throw Error(fmt::format("the database in {} was written with {}, but this run has {}",
                            file.parent_path().string(), flags, flags_));
  }
  version_ = static_cast<Version>(in.get());
  versions_.resize(in.get() == kUniform ? 1 : num_);
  in.read(reinterpret_cast<char*>(versions_.data()), std::ssize(versions_));
  if (!in) throw Error(fmt::format("{} is cut short", file.string()));
}

}  // namespace tamis::bench
