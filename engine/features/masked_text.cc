#include "engine/features/masked_text.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"

namespace sparsecore {
namespace {

constexpr char kNumberMark = '#';
constexpr char kDateMark = '@';

bool SeparatesPieces(char c) { return absl::ascii_isspace(c) || c == '&' || c == '?'; }

int HexValue(char c) {
  return absl::ascii_isdigit(c) ? c - '0' : absl::ascii_tolower(c) - 'a' + 10;
}

bool StartsWithUuid(absl::string_view text) {
  constexpr absl::string_view kPattern = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
  return text.size() >= kPattern.size() &&
         std::equal(kPattern.begin(), kPattern.end(), text.begin(), [](char want, char got) {
           return want == '-' ? got == '-' : absl::ascii_isxdigit(got);
         });
}

bool IsDateWord(absl::string_view word) {
  static constexpr std::array<absl::string_view, 19> kNames = {
      "january",   "february",  "march",   "april",    "may",      "june",   "july",
      "august",    "september", "october", "november", "december", "monday", "tuesday",
      "wednesday", "thursday",  "friday",  "saturday", "sunday"};
  if (word.size() == 2) return word == "am" || word == "pm";
  return word.size() > 2 && std::ranges::any_of(kNames, [word](absl::string_view name) {
           return name[0] == word[0] && name[1] == word[1] &&
                  (name == word || name.substr(0, 3) == word);
         });
}

// A run of ASCII letters and digits.
struct Word {
  absl::string_view text;
  size_t digits = 0;
  size_t hex_digits = 0;

  static Word AtStartOf(absl::string_view rest) {
    Word word;
    size_t size = 0;
    for (; size < rest.size() && absl::ascii_isalnum(rest[size]); ++size) {
      word.digits += absl::ascii_isdigit(rest[size]) ? 1 : 0;
      word.hex_digits += absl::ascii_isxdigit(rest[size]) ? 1 : 0;
    }
    word.text = rest.substr(0, size);
    return word;
  }

  bool IsNumber() const {
    const size_t size = text.size();
    if (size > 2 && text[0] == '0' && absl::ascii_tolower(text[1]) == 'x') {
      return hex_digits == size - 1;
    }
    return digits == size || (hex_digits == size && size >= (digits > 0 ? 4 : 8));
  }
};

// Masks one piece at a time. It remembers the latest word, which may be in the piece before.
class PieceMasker {
 public:
  explicit PieceMasker(char* out) : out_(out) {}

  char* position() const { return out_; }
  bool after_date() const { return last_word_ == absl::string_view(&kDateMark, 1); }

  // Returns the piece's code.
  int32_t Mask(absl::string_view piece) {
    int32_t code = -1;
    for (size_t at = 0; at < piece.size();) {
      const absl::string_view rest = piece.substr(at);
      if (rest[0] == '%' && rest.size() >= 3 && absl::ascii_isxdigit(rest[1]) &&
          absl::ascii_isxdigit(rest[2])) {
        *out_++ = absl::ascii_tolower(HexValue(rest[1]) * 16 + HexValue(rest[2]));
        at += 3;
      } else if (!absl::ascii_isalnum(rest[0])) {
        *out_++ = rest[0];
        ++at;
      } else if (const Word word = Word::AtStartOf(rest);
                 word.text.size() == 8 && StartsWithUuid(rest)) {
        *out_++ = kNumberMark;
        at += 36;
      } else {
        const bool alone = (at == 0 || piece[at - 1] == '=') && rest.size() <= word.text.size() + 1;
        if (alone && IsCode(word)) code = Decimal(word.text);
        Put(word);
        at += word.text.size();
      }
    }
    return code;
  }

 private:
  static int32_t Decimal(absl::string_view digits) {
    int32_t value = 0;
    for (const char digit : digits) value = value * 10 + (digit - '0');
    return value;
  }

  bool IsCode(const Word& word) const {
    return word.digits == word.text.size() && word.digits <= 3 && !after_date() &&
           !NamesAnId(last_word_) && last_word_ != "id" && last_word_ != "process";
  }

  void Put(const Word& word) {
    char* const begin = out_;
    if (word.IsNumber()) {
      *out_++ = kNumberMark;
    } else {
      for (const char c : word.text) {
        if (!absl::ascii_isdigit(c)) {
          *out_++ = absl::ascii_tolower(c);
        } else if (out_ == begin || out_[-1] != kNumberMark) {
          *out_++ = kNumberMark;
        }
      }
      if (word.digits == 0 && IsDateWord({begin, word.text.size()})) {
        out_ = begin;
        *out_++ = kDateMark;
      }
    }
    last_word_ = {begin, static_cast<size_t>(out_ - begin)};
  }

  char* out_;
  absl::string_view last_word_;
};

}  // namespace

bool NamesAnId(absl::string_view lower_case_name) {
  if (!absl::EndsWith(lower_case_name, "id")) return false;
  static constexpr std::array<absl::string_view, 11> kEndings = {
      "pid",       "ppid",       "tid",        "uuid",     "guid",     "procid",
      "processid", "process_id", "process id", "threadid", "thread_id"};
  return std::ranges::any_of(kEndings, [=](absl::string_view ending) {
    if (!absl::EndsWith(lower_case_name, ending)) return false;
    const size_t before = lower_case_name.size() - ending.size();
    // "rapid" is no pid, but "parentprocessid" is a process id.
    return before == 0 || ending.size() > 3 || !absl::ascii_isalpha(lower_case_name[before - 1]);
  });
}

void MaskedText::Clear() {
  bytes_.clear();
  pieces_.clear();
}

void MaskedText::Append(absl::string_view text) {
  const size_t first_piece = pieces_.size();
  const size_t used = bytes_.size();
  bytes_.resize(used + text.size());  // Masking never lengthens.
  PieceMasker masker(bytes_.data() + used);
  const auto offset = [&] { return static_cast<uint32_t>(masker.position() - bytes_.data()); };

  for (size_t begin = 0, end = 0; begin < text.size(); begin = end + 1) {
    for (end = begin; end < text.size() && !SeparatesPieces(text[end]);) ++end;
    if (end == begin) continue;
    Piece piece{.begin = offset()};
    piece.code = masker.Mask(text.substr(begin, end - begin));
    piece.end = offset();
    // The 25 of "25 Dec".
    if (masker.after_date() && pieces_.size() > first_piece) pieces_.back().code = -1;
    pieces_.push_back(piece);
  }
  bytes_.resize(offset());
}

}  // namespace sparsecore
