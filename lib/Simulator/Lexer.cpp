//===- Lexer.cpp - Splits PTX into tokens ---------------------------------===//

#include "Lexer.h"

#include "Support.h"

#include <algorithm>
#include <charconv>

namespace mlir::tile::simulator {

static bool isDigit(char c) { return c >= '0' && c <= '9'; }

static bool isWordCharacter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || isDigit(c) ||
         c == '_' || c == '$' || c == '%' || c == '.';
}

static size_t measureWord(std::string_view text) {
  size_t size = 0;
  while (size < text.size()) {
    // Directives need no space between them, as in `.reg.b16`.
    if (size && text[size] == '.' && text[0] == '.')
      break;
    if (isWordCharacter(text[size]))
      ++size;
    else if (text.substr(size, 2) == "::")
      size += 2;
    else
      break;
  }
  return size;
}

static size_t measureString(std::string_view text) {
  size_t size = 1;
  while (size < text.size() && text[size] != '"')
    size += text[size] == '\\' ? 2 : 1;
  return std::min(size + 1, text.size());
}

TokenStream::TokenStream(std::string_view source) {
  unsigned line = 1;
  while (!source.empty()) {
    char first = source.front();
    size_t size = 1;
    auto add = [&](Token::Kind kind) {
      tokens.push_back({kind, line, source.substr(0, size)});
    };
    if (isWordCharacter(first)) {
      size = measureWord(source);
      add(isDigit(first) ? Token::Number : Token::Word);
    } else if (source.starts_with("//")) {
      size = std::min(source.find('\n'), source.size());
    } else if (source.starts_with("/*")) {
      size = std::min(source.find("*/", 2), source.size() - 2) + 2;
    } else if (first == '"') {
      size = measureString(source);
      add(Token::String);
    } else if (static_cast<unsigned char>(first) > ' ') {
      add(Token::Punctuation);
    }
    line += std::count(source.begin(), source.begin() + size, '\n');
    source.remove_prefix(size);
  }
  tokens.push_back({Token::End, line, "end of file"});
}

const Token &TokenStream::peek(size_t ahead) const {
  return error || position + ahead >= tokens.size() ? tokens.back()
                                                    : tokens[position + ahead];
}

const Token &TokenStream::next() {
  const Token &token = peek();
  position += !atEnd();
  return token;
}

bool TokenStream::consume(std::string_view text) {
  if (peek().text != text)
    return false;
  next();
  return true;
}

void TokenStream::expect(std::string_view text) {
  if (!consume(text))
    failExpecting(concat("'", text, "'"));
}

std::string_view TokenStream::expectName() {
  if (peek().kind != Token::Word || peek().text.starts_with('.'))
    failExpecting("a name");
  return next().text;
}

template <typename Number, typename... Base>
static bool parseAll(std::string_view text, Number &value, Base... base) {
  const char *end = text.data() + text.size();
  auto result = std::from_chars(text.data(), end, value, base...);
  return result.ec == std::errc() && result.ptr == end;
}

static std::optional<Literal> parseLiteral(std::string_view text) {
  Literal literal;
  if (text.find('.') != std::string_view::npos) {
    double value = 0;
    if (!parseAll(text, value))
      return std::nullopt;
    return Literal{Literal::F64, std::bit_cast<uint64_t>(value)};
  }
  if (text.ends_with('U'))
    text.remove_suffix(1);
  int base = text[0] == '0' ? 8 : 10;
  if (base == 8 && text.size() > 2 && !isDigit(text[1])) {
    char prefix = char(text[1] | ' ');
    text.remove_prefix(2);
    base = prefix == 'b' ? 2 : 16;
    if (prefix == 'f' && text.size() == 8)
      literal.kind = Literal::F32;
    else if (prefix == 'd' && text.size() == 16)
      literal.kind = Literal::F64;
    else if (prefix != 'x' && prefix != 'b')
      return std::nullopt;
  }
  if (!parseAll(text, literal.bits, base))
    return std::nullopt;
  return literal;
}

Literal TokenStream::expectLiteral() {
  bool negative = consume("-");
  std::optional<Literal> literal;
  if (peek().kind == Token::Number)
    literal = parseLiteral(peek().text);
  if (!literal) {
    failExpecting("a number");
    return {};
  }
  next();
  if (negative && literal->kind == Literal::Integer)
    literal->bits = -literal->bits;
  else if (negative)
    literal->bits ^= uint64_t(1) << (literal->kind == Literal::F32 ? 31 : 63);
  return *literal;
}

uint64_t TokenStream::expectInteger(uint64_t least, uint64_t most) {
  auto [kind, value] = expectLiteral();
  if (!error && (kind != Literal::Integer || value < least || value > most))
    fail(concat("expected an integer from ", least, " to ", most, ", got '",
                tokens[position - 1].text, "'"));
  return error ? least : value;
}

void TokenStream::skipLine() {
  while (!atEnd() && peek().line == getPreviousLine())
    next();
}

void TokenStream::skipBrackets(std::string_view open, std::string_view close) {
  expect(open);
  for (unsigned depth = 1; depth && !error;) {
    if (atEnd())
      expect(close);
    std::string_view text = next().text;
    depth += (text == open) - (text == close);
  }
}

void TokenStream::fail(const std::string &message) {
  if (!error)
    error = concat("PTX line ", getPreviousLine(), ": ", message);
}

void TokenStream::failExpecting(std::string_view what) {
  std::string_view found = next().text;
  fail(concat("expected ", what, ", got '", found, "'"));
}

} // namespace mlir::tile::simulator
