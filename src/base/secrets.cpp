#include "base/secrets.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include "base/names.hpp"

namespace kerntime {
namespace {

using View = std::string_view;

constexpr View kBlanks = " \t\r\n", kQuotes = "'\"";

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
bool is_letter_or_digit(char c) { return is_digit(c) || is_upper(c) || is_lower(c); }
bool is_one_of(char c, View set) { return set.find(c) != kNowhere; }
bool is_in_name(char c) { return is_letter_or_digit(c) || is_one_of(c, "_-."); }
bool is_number(View text) { return !text.empty() && std::ranges::all_of(text, is_digit); }

template <class Holds>
View start_while(View text, Holds holds) {
  return {text.begin(), std::ranges::find_if_not(text, holds)};
}

View start_until(View text, View ends) { return text.substr(0, text.find_first_of(ends)); }
View after_any(View text, View set) { return text.substr(std::min(text.find_first_not_of(set), text.size())); }

std::string lower_case(View text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

// "--db.apiKey2" gives "db", "api" and "key".
std::vector<std::string> parts_of_name(View name) {
  std::vector<std::string> parts;
  char before = ' ';
  for (const char c : name) {
    if (is_lower(c) || is_upper(c)) {
      if (is_lower(before) ? is_upper(c) : !is_upper(before)) parts.emplace_back();
      parts.back() += lower_case({&c, 1});
    }
    before = c;
  }
  return parts;
}

// No word, and no name made of words, has so long a run of letters and digits with both in it.
bool looks_random(View value) {
  constexpr std::size_t kShortestRun = 12;
  for (View rest = value; !rest.empty();) {
    const View run = start_while(rest, is_letter_or_digit);
    const bool mixed = std::ranges::any_of(run, is_digit) || std::ranges::count_if(run, is_upper) > 3;
    if (run.size() >= 2 * kShortestRun || (run.size() >= kShortestRun && mixed)) return true;
    rest.remove_prefix(std::min(run.size() + 1, rest.size()));
  }
  return false;
}

bool is_variable(View value) {
  return value.size() > 1 && value.front() == '$' &&
         std::ranges::all_of(value.substr(1), [](char c) { return is_upper(c) || is_one_of(c, "_{}"); });
}

bool is_setting(View value) {
  constexpr std::size_t kLongestCount = 4;
  return (is_number(value) && value.size() <= kLongestCount) || starts_with_any(value, {"./", "../", "~/"}) ||
         (value.starts_with('/') && !looks_random(value)) ||
         is_any_of(lower_case(value), {"true", "false", "none", "null", "yes", "no", "on", "off", "auto"});
}

// The last part of a name whose value says where a secret is, or what it is like.
bool is_about_a_secret(View part) {
  return is_any_of(part, {"file", "path", "dir", "env", "name", "stdin", "fd", "length", "len", "size", "bits", "type",
                          "count", "list", "mode", "url", "ttl"});
}

// In a language model, a token is a piece of text. A pass is also a stage of work.
bool makes_it_ordinary(View part) {
  return is_any_of(part, {"bos",    "eos",     "eot",      "pad",    "unk",   "sep",   "cls",         "mask",
                          "start",  "stop",    "end",      "first",  "last",  "next",  "special",     "new",
                          "max",    "min",     "num",      "n",      "per",   "image", "placeholder", "initializer",
                          "prompt", "forward", "backward", "single", "multi", "one",   "two",         "padding"});
}

// Most keys name a field, or are what is sorted.
bool makes_it_a_credential(View part) {
  return is_any_of(part, {"api", "access", "auth", "private", "license", "licence", "account", "app", "client",
                          "master", "encryption", "signing", "subscription", "session", "service", "wandb", "openai"});
}

bool is_always_secret(View part) {
  return contains_any(part, {"password", "passwd", "passphrase", "apikey", "accesskey", "secretkey", "privatekey"}) ||
         part.ends_with("secret");
}

// Each function below looks at the start of `text`.

View word_at(View text) { return start_until(after_any(text, kBlanks), " \t\r\n'\"\\,"); }

View token_of_known_form(View text) {
  struct Form {
    View prefix, signs;  // the signs that may be among its letters and digits
  };
  constexpr std::size_t kShortestBody = 16;
  static constexpr auto kForms = std::to_array<Form>({{"hf_", ""},
                                                      {"ghp_", ""},
                                                      {"gho_", ""},
                                                      {"ghu_", ""},
                                                      {"ghs_", ""},
                                                      {"ghr_", ""},
                                                      {"glpat-", "_-."},
                                                      {"sk-", "_-"},
                                                      {"github_pat_", "_"},
                                                      {"sk_live_", ""},
                                                      {"sk_test_", ""},
                                                      {"rk_live_", ""},
                                                      {"xoxb-", "-"},
                                                      {"xoxp-", "-"},
                                                      {"xapp-", "-"},
                                                      {"AKIA", ""},
                                                      {"ASIA", ""},
                                                      {"AIza", "_-"},
                                                      {"ya29.", "_-."},
                                                      {"eyJ", "_-.="},
                                                      {"nvapi-", "_-"},
                                                      {"pypi-", "_-"},
                                                      {"npm_", ""},
                                                      {"dapi", ""},
                                                      {"gsk_", ""},
                                                      {"r8_", ""},
                                                      {"xai-", ""},
                                                      {"hvs.", "_-"},
                                                      {"wandb_v1_", "_"},
                                                      {"dckr_pat_", "_-"},
                                                      {"hooks.slack.com/services/", "/"},
                                                      {"discord.com/api/webhooks/", "/_-"}});
  for (const Form& form : kForms) {
    if (!text.starts_with(form.prefix)) continue;
    const View body = start_while(text.substr(form.prefix.size()),
                                  [&](char c) { return is_letter_or_digit(c) || is_one_of(c, form.signs); });
    if (body.size() < kShortestBody || (!form.signs.empty() && !looks_random(body))) continue;
    return form.prefix.ends_with('/') ? body : text.substr(0, form.prefix.size() + body.size());
  }
  if (text.starts_with("BEGIN ") && contains(text.substr(0, 40), "PRIVATE KEY"))
    return text.substr(0, text.find("-----END"));
  const View bearer = text.starts_with("Bearer ") ? word_at(text.substr(6)) : View();
  return looks_random(bearer) ? bearer : View();
}

// "user:password@host". People leave "/" and "@" in a password as they are, so the last "@" ends it.
View password_before_host(View text, bool in_url) {
  constexpr std::size_t kLongestLogin = 4096;
  View login = start_until(text.substr(0, kLongestLogin), in_url ? " \t\r\n\"" : " \t\r\n\"/=");
  login = login.substr(0, login.find("://"));
  const std::size_t at = login.rfind('@');
  if (at == kNowhere || login.substr(at).starts_with("@sha256:")) return {};
  const View user = start_until(login = login.substr(0, at), ":/?#[");
  if (user.size() == login.size()) return in_url && looks_random(user) ? user : View();
  const View password = login.substr(user.size() + 1);
  const View port = start_until(password, "/?#,");
  if (login[user.size()] != ':' || (is_number(port) && (port != password || !in_url))) return {};
  return looks_random(user) && in_url ? login : password;
}

// A sign that parts fields ends the value only if another field follows.
View value_at(View text, char enclosing_quote) {
  const bool quoted = !text.empty() && is_one_of(text.front(), kQuotes) && text.front() != enclosing_quote;
  const char quote = quoted ? text.front() : enclosing_quote;
  if (quoted) text.remove_prefix(1);
  if (text.starts_with(kRedacted)) return {};
  for (std::size_t at = 0; at < text.size(); ++at) {
    const View rest = text.substr(at + 1);
    if (text[at] == '\\') {
      ++at;
    } else if (text[at] == quote || (!quoted && is_one_of(text[at], kBlanks)) ||
               (!quoted && is_one_of(text[at], "&;,") &&
                rest.substr(start_while(rest, is_in_name).size()).starts_with('='))) {
      return text.substr(0, at);
    }
  }
  return text;
}

// NAME=VALUE, NAME: VALUE, "NAME": "VALUE", or "--NAME", "VALUE". `before` is the character ahead of the name.
View named_secret(View text, char before, bool runs_to_end) {
  const View name = start_while(text, is_in_name);
  View rest = after_any(after_any(text.substr(name.size()), "\\'\"]"), " ");
  const bool name_is_quoted = text.size() > name.size() && is_one_of(text[name.size()], "\\'\"");
  if (rest.empty() || !is_one_of(rest.front(), name_is_quoted && name.starts_with("--") ? "," : "=:")) return {};
  if (rest.starts_with("://") || rest.starts_with("::")) return {};
  const bool is_spaced = rest.front() != '=' || text[text.size() - rest.size() - 1] == ' ';
  rest = after_any(rest.substr(1), is_spaced ? " \\" : "");
  const char enclosing = is_one_of(before, kQuotes) && !name_is_quoted ? before : '\0';
  const View unquoted = after_any(rest, kQuotes);
  if (const View scheme = unquoted.substr(0, unquoted.substr(0, 8).find(' ') + 1);
      is_any_of(lower_case(scheme), {"bearer ", "basic ", "token "})) {
    const View credential = word_at(unquoted.substr(scheme.size()));
    if (contains(lower_case(name), "auth")) return is_variable(credential) ? View() : credential;
  }
  constexpr std::size_t kEnoughToJudge = 256;  // so that a long list of fields is read once, not once for each
  const auto value = [&](View in) { return runs_to_end && !name_is_quoted ? in : value_at(in, enclosing); };
  const View start = value(rest.substr(0, kEnoughToJudge));
  const bool signs_url = is_one_of(before, "?&") && is_any_of(lower_case(name), {"sig", "signature", "jwt"});
  return signs_url || names_a_secret(name, start) ? value(rest) : View();
}

}  // namespace

bool names_a_secret(View name, View value) {
  const std::vector<std::string> parts = parts_of_name(name);
  if (parts.empty() || value.empty() || value == kRedacted || is_variable(value)) return false;
  const View last = parts.back();
  const View qualifier = parts.size() > 1 ? View(parts[parts.size() - 2]) : View();
  if (parts.front() == "no" || is_about_a_secret(last)) return false;
  if (std::ranges::any_of(parts, is_always_secret)) return true;
  const auto is_credential = [](View first, View second) {
    return is_any_of(second, {"key", "keys", "token"}) && makes_it_a_credential(first);
  };
  if (is_setting(value)) return false;
  if (std::ranges::adjacent_find(parts, is_credential) != parts.end()) return true;
  if (last.ends_with("token") || last == "pass") {
    return looks_random(value) ||
           !(makes_it_ordinary(qualifier) || makes_it_ordinary(last.substr(0, last.rfind("token"))) ||
             is_any_of(value, {"forward", "backward", "fwd", "bwd", "both", "all"}));
  }
  if (last == "key") return qualifier.empty() || std::ranges::none_of(name, is_lower) || looks_random(value);
  if (std::ranges::count(parts, "token") != 0 || last == "signature" || last == "tokens") return looks_random(value);
  return is_any_of(last, {"pwd", "pw", "pat", "auth", "authorization", "bearer", "cookie", "credential", "credentials",
                          "creds", "jwt"});
}

std::vector<View> secrets_within(View text, bool is_one_argument) {
  std::vector<View> found;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char before = at > 0 ? text[at - 1] : ' ';
    const View rest = text.substr(at);
    View secret;
    if (text.substr(0, at).ends_with("://")) {
      secret = password_before_host(rest, true);
    } else if (is_in_name(text[at]) && !is_in_name(before)) {
      secret = named_secret(rest, before, is_one_argument && at <= 1);
      if (secret.empty() && is_one_of(before, " ='\"")) secret = password_before_host(rest, false);
    }
    if (secret.empty() && is_letter_or_digit(text[at]) && !is_letter_or_digit(before))
      secret = token_of_known_form(rest);
    if (secret.empty() || secret == kRedacted) continue;
    found.push_back(secret);
    at = static_cast<std::size_t>(secret.data() + secret.size() - text.data()) - 1;
  }
  return found;
}

}  // namespace kerntime
