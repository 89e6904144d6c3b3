// What a database says about itself.
#pragma once

#include <vector>

#include "db/engine/context.h"
#include "db/tree/catalog.h"
#include "db/tree/family_state.h"
#include "tamis/inspect.h"
#include "tamis/statistics.h"

namespace tamis::internal {

FileInfo DescribeFile(const FileRef& file);
std::vector<FileInfo> DescribeFiles(const View& view);
Statistics StatisticsOf(FamilyState& family);
Statistics StatisticsOf(const Context& context, const Catalog& catalog);

// The body of Context::paging_notice: tells the log what budget would end the paging of filters.
class PagingNotice {
 public:
  PagingNotice(const Context& context, const Catalog& catalog)
      : context_(context), catalog_(catalog) {}
  Status operator()();

 private:
  const Context& context_;
  const Catalog& catalog_;
  uint64_t last_told_ = 0;
};

}  // namespace tamis::internal
