#include "remote/redis/client.h"

#include <algorithm>
#include <array>
#include <random>

#include "util/error.h"

namespace tamis::internal {
namespace {

// The server serves no one else during a command, so a large batch is split into several.
constexpr size_t kKeysPerCommand = 256;
constexpr size_t kTagCount = 3;

// Adding needs a script that checks the tags first, because SETBIT alone would recreate a lost key
// as an empty filter. Offsets stay strings, and no list is unpacked, since Lua has only doubles and
// a small stack. The script's text is sent each time, so that a server that has forgotten it costs
// no second round trip.
constexpr std::string_view kAddScript = R"lua(
local key, id, hashes, changed = KEYS[1], tonumber(ARGV[1]), tonumber(ARGV[2]), false
local reply = redis.call('BITFIELD_RO', key,
  'GET', 'u48', ARGV[3], 'GET', 'u48', ARGV[4], 'GET', 'u48', ARGV[5])
if reply[1] ~= id or reply[3] ~= id or reply[2] < tonumber(ARGV[6]) then return reply end
for first = 7, #ARGV, hashes do
  local new = 0
  for i = first, first + hashes - 1 do
    if redis.call('SETBIT', key, ARGV[i], '1') == 0 then new, changed = 1, true end
  end
  reply[#reply + 1] = new
end
if changed then reply[2] = redis.call('BITFIELD', key, 'INCRBY', 'u48', ARGV[4], '1')[1] end
return reply
)lua";

// Returns the offsets of the tags in bits, in the order of RedisClient::Tags.
std::array<uint64_t, kTagCount> TagOffsets(const RedisHeader& header) {
  return {8 * RedisHeader::kIdOffset, 8 * RedisHeader::kChangesOffset, 8 * header.trailer_offset()};
}

void ForEachOffset(const BloomShape& shape, std::span<const BloomKey> keys, const auto& use) {
  for (const BloomKey key : keys) {
    for (uint32_t visit = 0; visit < shape.visits(); ++visit) {
      const uint64_t hash = HashOfVisit(key.hash(), visit);
      const uint64_t line =
          8 * RedisHeader::kSize + kBloomLineBits * BloomLineOf(hash, shape.line_count);
      for (uint32_t probe = 0; probe < shape.ProbesOfVisit(visit); ++probe) {
        use(line + (BloomBitOf(hash, probe) ^ 7));  // Redis counts from the top of a byte
      }
    }
  }
}

// An empty batch still makes one command, which checks the filter's tags.
void ForEachCommand(std::span<const BloomKey> keys, const auto& use) {
  do {
    const size_t count = std::min(keys.size(), kKeysPerCommand);
    use(keys.first(count));
    keys = keys.subspan(count);
  } while (!keys.empty());
}

uint64_t ServerTag(const RedisConnection& connection) {
  return BloomKey(connection.run_id()).hash() & kRedisTagMask;
}

Status Missing(const RedisConnection& connection) {
  return connection.Failure(StatusCode::kNotFound,
                            "there is no filter: it was deleted, evicted or never pushed");
}

bool IsTrustedReplica(const RedisConnection& connection) {
  return connection.options().trust_restarts && connection.role().replica;
}

Status NotPrimary(RedisConnection& connection) {
  connection.LeaveReplica();
  return connection.Failure(StatusCode::kConflict,
                            "the server is a replica, or was one during the call, so it may lack "
                            "keys; use the primary");
}

}  // namespace

Status RedisClient::Push(const BloomFilterInfo& info,
                         const std::function<void(std::string&)>& append_lines,
                         RedisBloomFilter::IfExists if_exists) {
  if (info.grows) return InvalidArgument("a filter that grows cannot be held in Redis");
  if (info.bits > kMaxRedisBloomBits) {
    return InvalidArgument("a Redis string holds a filter of 1 to ", kMaxRedisBloomBits,
                           " bits, not ", info.bits);
  }
  return shared_.With([&](RedisConnection& connection) {
    return Store(connection, info, append_lines, if_exists);
  });
}

Status RedisClient::Store(RedisConnection& connection, const BloomFilterInfo& info,
                          const std::function<void(std::string&)>& append_lines,
                          RedisBloomFilter::IfExists if_exists) {
  const std::string& key = connection.options().key;
  RedisRequest look;
  look.Command({"GETRANGE", key, "0", std::to_string(RedisHeader::kMagic.size() - 1)});
  look.Command({"EXISTS", key});
  TAMIS_ASSIGN_OR_RETURN(const RedisReplies old, connection.Send(look));
  chose_replica_ = IsTrustedReplica(connection);
  const bool exists = old[1]->integer != 0;
  if (exists && TextOf(*old[0]) != RedisHeader::kMagic) {
    return connection.Failure(StatusCode::kCorruption, "it is not a Tamis filter");
  }
  Status taken = connection.Failure(StatusCode::kConflict, "there is a filter already");
  const bool replace = if_exists == RedisBloomFilter::IfExists::kReplace;
  if (exists && !replace) return taken;

  std::random_device random;
  header_ = {.id = std::uniform_int_distribution<uint64_t>(1, kRedisTagMask)(random),
             .server = ServerTag(connection),
             .shape = {.line_count = static_cast<uint32_t>(info.bits / kBloomLineBits),
                       .hash_count = info.hash_count,
                       .capacity = info.capacity},
             .rate = info.target_rate};
  std::string value = header_.Encode();
  value.reserve(header_.string_size());
  append_lines(value);
  PutRedisTag(value, header_.id);
  RedisRequest set;
  set.AskRole();
  set.Command({"SET", key, value}, replace ? 0 : 1);
  if (!replace) set.Add("NX");
  set.AskRole();
  // The SET is never resent. A repeat would wipe out the keys that others had added meanwhile, and
  // they would not notice, because the id stays the same.
  TAMIS_ASSIGN_OR_RETURN(RedisReplies stored, connection.SendOnce(set));
  TAMIS_RETURN_IF_ERROR(ConfirmWrite(connection, stored));
  if (stored[0]->type == REDIS_REPLY_NIL) return taken;
  return Verify(connection, {header_.id, 0, header_.id});
}

Status RedisClient::Open() {
  TAMIS_RETURN_IF_ERROR(
      shared_.With([this](RedisConnection& connection) { return ReadHeader(connection); }));
  return MayContain({}).status();
}

Status RedisClient::ReadHeader(RedisConnection& connection) {
  RedisRequest request;
  request.Command(
      {"GETRANGE", connection.options().key, "0", std::to_string(RedisHeader::kSize - 1)});
  TAMIS_ASSIGN_OR_RETURN(const RedisReplies replies, connection.Send(request));
  chose_replica_ = IsTrustedReplica(connection);
  if (TextOf(*replies[0]).empty()) return Missing(connection);
  const Result<RedisHeader> header = RedisHeader::Decode(TextOf(*replies[0]));
  if (!header.ok()) return connection.Failure(header.status().code(), header.status().message());
  header_ = *header;
  changes_ = header_.changes;
  return {};
}

// A server that is demoted to a replica keeps its connections, so the role is asked for after the
// commands, in the same round trip. If its replication history has changed since the last call, the
// server may have been a replica for a part of this one. Sending the request again settles that.
Result<RedisReplies> RedisClient::Read(RedisConnection& connection,
                                       const RedisRequest& request) const {
  for (int tries = 0; tries < 2; ++tries) {
    TAMIS_ASSIGN_OR_RETURN(RedisReplies replies, connection.Send(request));
    const RedisRole before = connection.NoteRole(*replies.back());
    replies.pop_back();
    if (chose_replica_) return replies;
    if (connection.role().replica) break;
    if (connection.role().history == before.history) return replies;
  }
  return NotPrimary(connection);
}

// A replica may be set to accept writes. Unlike a read, a write is not repeated to settle a doubt
// about the role, since an add would then find that none of its keys is new.
Status RedisClient::ConfirmWrite(RedisConnection& connection, RedisReplies& replies) const {
  connection.NoteRole(*replies.front());
  const RedisRole before = connection.NoteRole(*replies.back());
  replies.pop_back();
  replies.erase(replies.begin());
  const RedisRole& after = connection.role();
  const bool was_promoted = after.promoted && after.history != before.history;
  if (!chose_replica_ && (before.replica || after.replica || was_promoted)) {
    return NotPrimary(connection);
  }
  return {};
}

Status RedisClient::Verify(const RedisConnection& connection, const Tags& tags) {
  if (tags.id == 0) return Missing(connection);
  if (tags.id != header_.id) {
    return connection.Failure(StatusCode::kConflict, "the filter was replaced; open it again");
  }
  if (tags.trailing_id != header_.id) {
    return connection.Failure(StatusCode::kCorruption, "the filter is cut short");
  }
  if (!connection.options().trust_restarts && ServerTag(connection) != header_.server) {
    return connection.Failure(StatusCode::kConflict,
                              "the server has restarted or changed since the filter was pushed, "
                              "so it may lack keys; build the filter again and push it");
  }
  // A fall in the count is remembered, because the adds of other clients will raise it again.
  if (tags.changes < changes_) set_back_ = true;
  if (set_back_) {
    return connection.Failure(
        StatusCode::kCorruption,
        "the filter was set back to an older copy; build it again and push it");
  }
  changes_ = tags.changes;
  return {};
}

Result<std::vector<bool>> RedisClient::Answers(const RedisConnection& connection,
                                               const RedisReplies& replies, size_t keys,
                                               size_t bits_per_key) {
  constexpr std::string_view kMisfit = "the reply does not fit the command";
  std::vector<bool> answers;
  answers.reserve(keys);
  for (const auto& reply : replies) {
    const std::span<redisReply* const> numbers(reply->element, reply->elements);
    if (numbers.size() < kTagCount) return connection.Failure(StatusCode::kIoError, kMisfit);
    const auto tag = [&](size_t index) { return static_cast<uint64_t>(numbers[index]->integer); };
    TAMIS_RETURN_IF_ERROR(Verify(connection, {tag(0), tag(1), tag(2)}));
    for (size_t next = kTagCount; next + bits_per_key <= numbers.size(); next += bits_per_key) {
      answers.push_back(
          std::ranges::all_of(numbers.subspan(next, bits_per_key),
                              [](const redisReply* bit) { return bit->integer == 1; }));
    }
  }
  if (answers.size() != keys) return connection.Failure(StatusCode::kIoError, kMisfit);
  return answers;
}

Result<std::vector<bool>> RedisClient::Add(std::span<const BloomKey> keys) {
  const std::string& key = shared_.options().key;
  RedisRequest request;
  request.AskRole();
  ForEachCommand(keys, [&](std::span<const BloomKey> some) {
    request.Command({"EVAL", kAddScript, "1", key, std::to_string(header_.id),
                     std::to_string(header_.shape.hash_count)},
                    kTagCount + 1 + some.size() * header_.shape.hash_count);
    for (const uint64_t offset : TagOffsets(header_)) request.Add(offset);
    request.Add(changes_.load());
    ForEachOffset(header_.shape, some, [&](uint64_t offset) { request.Add(offset); });
  });
  request.AskRole();
  return shared_.With([&](RedisConnection& connection) -> Result<std::vector<bool>> {
    TAMIS_ASSIGN_OR_RETURN(RedisReplies replies, connection.Send(request));
    TAMIS_RETURN_IF_ERROR(ConfirmWrite(connection, replies));
    return Answers(connection, replies, keys.size(), 1);
  });
}

Result<std::vector<bool>> RedisClient::MayContain(std::span<const BloomKey> keys) {
  const std::string& key = shared_.options().key;
  RedisRequest request;
  const auto get = [&request](std::string_view type, uint64_t offset) {
    request.Add("GET");
    request.Add(type);
    request.Add(offset);
  };
  ForEachCommand(keys, [&](std::span<const BloomKey> some) {
    request.Command({"BITFIELD_RO", key}, 3 * (kTagCount + some.size() * header_.shape.hash_count));
    for (const uint64_t offset : TagOffsets(header_)) get("u48", offset);
    ForEachOffset(header_.shape, some, [&](uint64_t offset) { get("u1", offset); });
  });
  request.AskRole();
  return shared_.With([&](RedisConnection& connection) -> Result<std::vector<bool>> {
    TAMIS_ASSIGN_OR_RETURN(const RedisReplies replies, Read(connection, request));
    return Answers(connection, replies, keys.size(), header_.shape.hash_count);
  });
}

Result<BloomFilter> RedisClient::Pull(
    const std::function<Result<BloomFilter>(const BloomFilterInfo&, std::string_view)>& make) {
  RedisRequest request;
  request.Command({"GET", shared_.options().key});
  request.AskRole();
  return shared_.With([&](RedisConnection& connection) -> Result<BloomFilter> {
    TAMIS_ASSIGN_OR_RETURN(const RedisReplies replies, Read(connection, request));
    const std::string_view value = TextOf(*replies[0]);
    const auto tag = [value](uint64_t offset) -> uint64_t {
      return offset + kRedisTagSize <= value.size() ? GetRedisTag(value.substr(offset)) : 0;
    };
    TAMIS_RETURN_IF_ERROR(
        Verify(connection, {tag(RedisHeader::kIdOffset), tag(RedisHeader::kChangesOffset),
                            tag(header_.trailer_offset())}));
    const BloomShape& shape = header_.shape;
    return make({.bits = shape.bits(),
                 .hash_count = shape.hash_count,
                 .capacity = shape.capacity,
                 .target_rate = header_.rate},
                value.substr(RedisHeader::kSize, shape.bytes()));
  });
}

}  // namespace tamis::internal
