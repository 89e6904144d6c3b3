// One spelling for each name and address, so that equal ones are equal keys. Each call gives
// nullopt for text that is not of its kind. Only ASCII is taken, where letter case is simple and no
// two characters look the same.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace tamis::signup {

// 1 to 64 letters, digits, dots, dashes and underscores.
std::optional<std::string> SpellName(std::string_view text);
// Without the dot that may end it.
std::optional<std::string> SpellDomain(std::string_view text);
std::optional<std::string> SpellEmail(std::string_view text);
// An IPv4 address is the same as its form in IPv6.
std::optional<std::string> SpellIp(std::string_view text);

}  // namespace tamis::signup
