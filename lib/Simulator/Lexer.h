//===- Lexer.h - Splits PTX into tokens -------------------------*- C++ -*-===//

#ifndef TILE_SIMULATOR_LEXER_H
#define TILE_SIMULATOR_LEXER_H

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace mlir::tile::simulator {

struct Token {
  /// A word keeps its dots, so `ld.shared::cta.b32` and `%tid.x` are one each.
  enum Kind { Word, Number, String, Punctuation, End };

  Kind kind;
  unsigned line;
  std::string_view text;
};

struct Literal {
  enum Kind { Integer, F32, F64 };

  Kind kind = Integer;
  uint64_t bits = 0;
};

/// The tokens of a file, without its comments.
///
/// Only the first error is kept, and from then on the stream stays at its end.
/// So a parser need not check each step: its loops stop by themselves.
class TokenStream {
public:
  explicit TokenStream(std::string_view source);

  const Token &peek(size_t ahead = 0) const;
  const Token &next();
  bool atEnd() const { return peek().kind == Token::End; }
  bool consume(std::string_view text);
  void expect(std::string_view text);
  std::string_view expectName();
  /// Reads a number, which may have a minus sign.
  Literal expectLiteral();
  uint64_t expectInteger(uint64_t least = 0, uint64_t most = UINT32_MAX);

  /// Skips what is left of the line that the previous token is on.
  void skipLine();
  /// Skips a bracket, its contents and the bracket that closes it.
  void skipBrackets(std::string_view open, std::string_view close);

  size_t getPosition() const { return position; }
  unsigned getPreviousLine() const {
    return tokens[position - (position > 0)].line;
  }
  void seek(size_t target) { position = target; }

  /// Blames the previous token's line.
  void fail(const std::string &message);
  void failExpecting(std::string_view what);
  const std::optional<std::string> &getError() const { return error; }

private:
  std::vector<Token> tokens;
  size_t position = 0;
  std::optional<std::string> error;
};

} // namespace mlir::tile::simulator

#endif // TILE_SIMULATOR_LEXER_H
