#pragma once

#include <cstddef>
#include <memory>
#include <optional>

#include "db/read/query.h"
#include "table/page.h"
#include "table/page_index.h"
#include "table/row.h"
#include "table/table.h"
#include "tamis/inspect.h"
#include "tamis/status.h"
#include "util/memory/buffer.h"

namespace tamis::internal {

// Looks keys up in the data of tables, under one epoch guard. It keeps its last page and page index
// in hand, so keys that come in order fetch each once.
class KeyFinder {
 public:
  // `step`, unless null, learns which page was consulted.
  Result<Match> Find(const Table& table, size_t chunk, Query& query, ReadStep* step = nullptr);

 private:
  static constexpr size_t kNoPage = SIZE_MAX;

  Status Fetch(size_t page, const Query& query);
  Result<Match> FindInPage(Query& query) const;
  void Describe(ReadStep& step) const;
  Status Damaged() const { return table_->DamagedPage(index_->offset(page_number_)); }

  const Table* table_ = nullptr;
  size_t chunk_ = 0;
  const PageIndex* index_ = nullptr;
  std::shared_ptr<const PageIndex> holder_;
  size_t page_number_ = kNoPage;
  Page page_;
  Scratch scratch_;
};

}  // namespace tamis::internal
