#include "examples/signup/spelling.h"

#include <arpa/inet.h>

#include <algorithm>
#include <array>
#include <cstddef>

#include "tools/common/text.h"

namespace tamis::signup {
namespace {

std::optional<std::string> SpellWord(std::string_view text, size_t most, std::string_view marks) {
  std::string word = tools::ToLower(text);
  const auto allowed = [marks](char c) {
    return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || marks.find(c) != marks.npos;
  };
  if (word.empty() || word.size() > most || !std::ranges::all_of(word, allowed)) return {};
  return word;
}

}  // namespace

std::optional<std::string> SpellName(std::string_view text) { return SpellWord(text, 64, "._-"); }

std::optional<std::string> SpellDomain(std::string_view text) {
  if (text.ends_with('.')) text.remove_suffix(1);
  if (text.starts_with('.') || text.ends_with('.') || text.find("..") != text.npos) return {};
  return SpellWord(text, 253, "._-");
}

std::optional<std::string> SpellEmail(std::string_view text) {
  const size_t at = text.find('@');
  if (at == text.npos) return {};
  const auto mailbox = SpellWord(text.substr(0, at), 64, ".!#$%&'*+-/=?^_`{|}~");
  const auto domain = SpellDomain(text.substr(at + 1));
  if (!mailbox || !domain) return {};
  return *mailbox + "@" + *domain;
}

std::optional<std::string> SpellIp(std::string_view text) {
  const std::string in_ipv6 = (text.find(':') == text.npos ? "::ffff:" : "") + std::string(text);
  in6_addr address = {};
  if (text.find_first_of(".:") == text.npos ||
      inet_pton(AF_INET6, in_ipv6.c_str(), &address) != 1) {
    return {};
  }
  std::array<char, INET6_ADDRSTRLEN> spelt = {};
  return inet_ntop(AF_INET6, &address, spelt.data(), spelt.size());
}

}  // namespace tamis::signup
