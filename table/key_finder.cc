#include "table/key_finder.h"

#include <algorithm>

#include "util/error.h"

namespace tamis::internal {

Result<Match> KeyFinder::Find(const Table& table, size_t chunk, Query& query, ReadStep* step) {
  if (&table != table_ || chunk != chunk_) {
    table_ = nullptr;
    page_number_ = kNoPage;
    TAMIS_ASSIGN_OR_RETURN(index_,
                           table.Index(chunk, query.counters, /*fill_cache=*/true, holder_));
    table_ = &table;
    chunk_ = chunk;
  }
  const PageIndex::Span pages = index_->PagesOf(query.key);
  Match best = Match::kNone;
  for (size_t page = pages.first; page <= pages.last && !IsAnswer(best); ++page) {
    if (page != page_number_) TAMIS_RETURN_IF_ERROR(Fetch(page, query));
    if (step != nullptr) Describe(*step);
    TAMIS_ASSIGN_OR_RETURN(const Match match, FindInPage(query));
    best = std::max(best, match);
  }
  return best;
}

Status KeyFinder::Fetch(size_t page, const Query& query) {
  page_number_ = kNoPage;
  TAMIS_ASSIGN_OR_RETURN(
      const std::string_view bytes,
      table_->FetchPage(*index_, page, query.counters, query.fill_cache, scratch_));
  const std::optional<Page> parsed = Page::Parse(bytes);
  if (!parsed) return table_->DamagedPage(index_->offset(page));
  page_ = *parsed;
  page_number_ = page;
  return {};
}

Result<Match> KeyFinder::FindInPage(Query& query) const {
  const std::optional<Page::Place> place = page_.Search(query.key);
  if (!place) return Damaged();
  if (!place->equal) return Match::kNone;
  for (size_t i = place->index; i < page_.count(); ++i) {
    Page::Suffix suffix;
    Row row;
    if (!page_.Decode(i, suffix, row)) return Damaged();
    if (i > place->index && !row.older) break;
    row.sequence += table_->load_sequence();
    if (row.sequence <= query.sequence) return query.Accept(row);
  }
  return Match::kTooNew;
}

void KeyFinder::Describe(ReadStep& step) const {
  uint32_t blocks = 0;
  auto pages = static_cast<uint32_t>(page_number_);
  for (size_t earlier = 0; earlier < chunk_; ++earlier) {
    blocks += table_->layout(earlier).blocks;
    pages += table_->layout(earlier).pages;
  }
  for (size_t i = 1; i <= page_number_; ++i) blocks += index_->starts_block(i) ? 1U : 0U;
  step.block = blocks;
  step.page = pages;
}

}  // namespace tamis::internal
