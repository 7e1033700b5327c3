#ifndef SPARSECORE_ENGINE_FEATURES_TOKENISED_EVENT_H_
#define SPARSECORE_ENGINE_FEATURES_TOKENISED_EVENT_H_

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/strings/string_view.h"
#include "engine/events/event.h"
#include "engine/features/masked_text.h"
#include "engine/features/outline.h"
#include "engine/features/text/templater.h"

namespace sparsecore {

struct TokenisedField {
  enum class Kind : uint8_t {
    kNumber,
    kText,
    kMasked,  // A process id, a one-off id or a date: only its presence counts.
  };

  uint64_t name = 0;   // Hash.
  uint64_t value = 0;  // Hash: the same for 1 and 1.0, and for texts that differ in masked parts.
  double number = 0;   // Finite.
  uint32_t index = 0;  // Among the event's fields.
  uint32_t first_piece = 0;
  uint32_t pieces = 0;  // At least one, if it is text.
  Kind kind = Kind::kMasked;

  // As in FieldTrace. The top half, so that both sort alike.
  uint32_t short_name() const { return static_cast<uint32_t>(name >> 32); }
};

// A word of a piece of text. See ForEachWord().
struct TokenisedWord {
  uint64_t hash = 0;
  int16_t punctuation = -1;  // The character, if it is a mark.
};

// What is read from a MaskedText::Piece.
struct TokenisedPiece {
  uint64_t hash = 0;
  uint32_t first_word = 0;
  uint32_t words = 0;
  bool assigns = false;  // It has an equals sign.
  uint32_t form = 0;     // If so, its FormOfValue().
};

// A value in the text of a field.
struct TokenisedValue : TextValue {
  uint64_t hash = 0;
  double number = 0;   // Finite. Set if it is of type kNumber.
  uint32_t field = 0;  // Among the event's fields.
  uint32_t part = 0;   // The piece of text in which it begins.

  // Whether a model may see it.
  bool is_feature() const { return type != ValueType::kId && type != ValueType::kTime; }
  bool is_identity() const {
    return type == ValueType::kAddress || type == ValueType::kPort || type == ValueType::kUser;
  }
};

// Part numbers for evidence that comes from no single part of a TokenisedEvent.
inline constexpr uint32_t kHistoryPart = ~uint32_t{0};
inline constexpr uint32_t kWholeEvent = kHistoryPart - 1;

// An event's fields, read once for both the history and the featuriser. It depends on nothing
// of a model but its parser settings.
// Reusing one avoids allocation.
class TokenisedEvent {
 public:
  // `settings` are those that it was parsed with.
  void Read(const Event& event, const ParserSettings& settings);

  // By rising name, so that the order in which they came makes no difference.
  std::span<const TokenisedField> fields() const { return fields_; }
  const MaskedText& text() const { return text_; }
  std::span<const MaskedText::Piece> pieces(const TokenisedField& field) const {
    return text_.pieces().subspan(field.first_piece, field.pieces);
  }

  // `piece` is one of pieces().
  const TokenisedPiece& operator[](const MaskedText::Piece& piece) const {
    return read_pieces_[&piece - text_.pieces().data()];
  }
  std::span<const TokenisedWord> words(const TokenisedPiece& piece) const {
    return std::span(words_).subspan(piece.first_word, piece.words);
  }

  // A part is a piece of text, or a field that has none. They are numbered in the order of
  // fields().
  size_t parts() const { return parts_; }

  // By rising part. Empty for a model that lacks the inference stage. As a source of evidence, the
  // value at `index` is part number parts() + index.
  std::span<const TokenisedValue> values() const { return values_; }

  // Empty likewise.
  const Outline& outline() const { return outline_; }

  // Tells kinds of event apart: by their fields' names, and by their sentences' wording.
  uint32_t shape() const { return shape_; }

 private:
  void ReadText(absl::string_view value, TokenisedField& field);
  void ReadPiece(absl::string_view text);
  // Returns the wording of the message.
  uint64_t ReadValues(const Event& event, std::span<const uint64_t> word_slots);
  bool IsVolatile(absl::string_view name, uint64_t hash);

  std::vector<TokenisedField> fields_;
  MaskedText text_;
  std::vector<TokenisedPiece> read_pieces_;  // For each of text_'s.
  std::vector<TokenisedWord> words_;
  Templater templater_;
  std::vector<TokenisedValue> values_;
  OutlineReader outline_reader_;
  Outline outline_;
  // Hashes of names that were lately found to be no id or date. The same few come in every event.
  std::array<uint64_t, 1024> plain_names_{};
  size_t parts_ = 0;
  uint32_t shape_ = 0;
};

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_FEATURES_TOKENISED_EVENT_H_
