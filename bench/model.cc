// The file is one line of flags, a byte for the latest version, and a byte for each key.
#include "bench/model.h"

#include <fmt/format.h>

#include <fstream>

#include "bench/errors.h"

namespace tamis::bench {

Model::Model(const Settings& settings)
    : flags_(
          fmt::format("--engine={} --num={} --key_size={} --value_size={} --compression_ratio={}",
                      settings.engine, settings.num, settings.key_size, settings.value_size,
                      settings.compression_ratio)),
      versions_(settings.num, Version::kAbsent) {}

void Model::NextVersion() {
  version_ = static_cast<Version>((static_cast<int>(version_) % 255) + 1);
}

std::vector<Entry> Model::Rows() const {
  std::vector<Entry> rows;
  rows.reserve(versions_.size());
  for (uint32_t number = 0; number < versions_.size(); ++number) {
    if (versions_[number] != Version::kAbsent) rows.push_back(Get(number));
  }
  return rows;
}

void Model::Save(const std::filesystem::path& file) const {
  std::ofstream out(file, std::ios::binary);
  out << flags_ << '\n' << static_cast<char>(version_);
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
  in.read(reinterpret_cast<char*>(versions_.data()), std::ssize(versions_));
  if (!in) throw Error(fmt::format("{} is cut short", file.string()));
}

}  // namespace tamis::bench
