//===- Coefficients.h - Written by fit_coefficients.py; do not edit -------===//

#ifndef TILE_CONVERSION_MATHTOARITH_COEFFICIENTS_H
#define TILE_CONVERSION_MATHTOARITH_COEFFICIENTS_H

#include "Expr.h"

namespace mlir::tile::formula {

/// exp(r) = 1 + r + r^2 P(r) for |r| <= ln(2) / 2.
/// Relative error: 2^-28.2, 2^-57.9.
inline const Table kExp = {
    {0x1.fffffcp-2, 0x1.55549p-3, 0x1.5558a2p-5, 0x1.123adp-7, 0x1.6a5e32p-10},
    {0x1.000000000000ap-1, 0x1.55555555554fep-3, 0x1.5555555550676p-5,
     0x1.1111111126ac4p-7, 0x1.6c16c1848ee5p-10, 0x1.a01a0130491cep-13,
     0x1.a019990ea545fp-16, 0x1.71df179e3da5ep-19, 0x1.28ae51d4a5888p-22,
     0x1.ad95e8153f446p-26}};

/// expm1(r) = r + r^2 P(r) for |r| <= ln(2) / 2.
/// Relative error: 2^-26.1, 2^-61.5.
inline const Table kExpm1 = {
    {0x1.fffffep-2, 0x1.5554bp-3, 0x1.555718p-5, 0x1.1227c2p-7, 0x1.6b71aap-10},
    {0x1p-1, 0x1.5555555555559p-3, 0x1.555555555554dp-5, 0x1.111111110f647p-7,
     0x1.6c16c16c1ab0ap-10, 0x1.a01a01b00d17ep-13, 0x1.a01a018e0dc32p-16,
     0x1.71ddf7eeba671p-19, 0x1.27e5132dc6f48p-22, 0x1.af5f721520effp-26,
     0x1.1f1a69466a2a7p-29}};

/// exp2(r) = 1 + r P(r) for |r| <= 1/2.
/// Relative error: 2^-27.9, 2^-57.4.
inline const Table kExp2 = {
    {0x1.62e43p-1, 0x1.ebfbd6p-3, 0x1.c6af76p-5, 0x1.3b3208p-7, 0x1.5f0b86p-10,
     0x1.3eb4cep-13},
    {0x1.62e42fefa39efp-1, 0x1.ebfbdff82c5a4p-3, 0x1.c6b08d704a127p-5,
     0x1.3b2ab6fba01b2p-7, 0x1.5d87fe78a000dp-10, 0x1.4309130ebe987p-13,
     0x1.ffcbfc5e6bfbbp-17, 0x1.62bfc7d7dd0a2p-20, 0x1.b5253544bddd7p-24,
     0x1.e61af3c734e55p-28, 0x1.e9559a44459fbp-32}};

/// sinh(x) = x + x^3 P(x^2) for |x| <= 1.
/// Relative error: 2^-31.4, 2^-61.5.
inline const Table kSinh = {
    {0x1.555556p-3, 0x1.1110eap-7, 0x1.a01c2p-13, 0x1.7677a8p-19},
    {0x1.5555555555556p-3, 0x1.111111111103fp-7, 0x1.a01a01a031b1fp-13,
     0x1.71de3a40377dcp-19, 0x1.ae646b66196b2p-26, 0x1.6118d5fb0c259p-33,
     0x1.b53188506b398p-41}};

/// tanh(x) = x + x^3 P(x^2) for |x| <= 0.625.
/// Relative error: 2^-27.7.
inline const Table kTanh = {{-0x1.555532p-2, 0x1.110704p-3, -0x1.b838ap-5,
                             0x1.5211c4p-6, -0x1.758facp-8},
                            {}};

/// log(1 + f) = f + f^2 P(f) for -1/4 <= f <= 1/2.
/// Relative error: 2^-27.6, 2^-59.3.
inline const Table kLog = {
    {-0x1p-1, 0x1.5555a6p-2, -0x1.00004ep-2, 0x1.9968fp-3, -0x1.54eb52p-3,
     0x1.288528p-3, -0x1.0db5ap-3, 0x1.ad426ep-4, -0x1.721ef6p-5},
    {-0x1.fffffffffffffp-2, 0x1.5555555555543p-2,  -0x1.00000000002b8p-2,
     0x1.999999999d7c3p-3,  -0x1.5555555518476p-3, 0x1.24924922285dfp-3,
     -0x1.000000111928cp-3, 0x1.c71c73435abb2p-4,  -0x1.999995c39ef35p-4,
     0x1.745cd778f8b49p-4,  -0x1.55554ecf8cbeap-4, 0x1.3b198e0ce8115p-4,
     -0x1.249e1afc6a1dep-4, 0x1.10ce9da4875d6p-4,  -0x1.fdd77ecb8ab3p-5,
     0x1.e2b7c65905239p-5,  -0x1.d9d9257b1012dp-5, 0x1.d02d4b0ad03bfp-5,
     -0x1.8280b56347ad2p-5, 0x1.b1dd2ec54253cp-6,  -0x1.cc967f0e787dbp-8}};

/// atanh(s) = s + s^3 / 3 + s^5 P(s^2) for |s| <= 1/5, to ten extra bits.
/// Relative error: 2^-34.5, 2^-69.0.
inline const Table kAtanh = {{0x1.999aa2p-3, 0x1.2419bp-3, 0x1.e8fb3ap-4},
                             {0x1.9999999999967p-3, 0x1.2492492498f13p-3,
                              0x1.c71c71bc4f389p-4, 0x1.745d1bd12eeafp-4,
                              0x1.3b12964485eap-4, 0x1.113a5487cba0ep-4,
                              0x1.dac96169f01c4p-5, 0x1.0193205f42d59p-4}};

/// cbrt(x) is roughly P(x) for 1 <= x <= 8.
/// Relative error: 2^-9.1, 2^-9.1.
inline const Table kCbrt = {{0x1.412fc8p-1, 0x1.cbf016p-2, -0x1.5712acp-4,
                             0x1.39f142p-7, -0x1.c4e67cp-12},
                            {0x1.412fc8e35a87ap-1, 0x1.cbf0138cce555p-2,
                             -0x1.5712a843e9c8fp-4, 0x1.39f13d8bff88cp-7,
                             -0x1.c4e675066148p-12}};

/// sin(r) = r + r^3 P(r^2) for |r| <= 0.8.
/// Relative error: 2^-27.7, 2^-57.5.
inline const Table kSin = {{-0x1.555544p-3, 0x1.1106bp-7, -0x1.99106cp-13},
                           {-0x1.5555555555545p-3, 0x1.111111110f28p-7,
                            -0x1.a01a019b51c8cp-13, 0x1.71de34d0d889bp-19,
                            -0x1.ae5de3340d21fp-26, 0x1.5d6ceeb28637fp-33}};

/// cos(r) = 1 + r^2 P(r^2) for |r| <= 0.8.
/// Relative error: 2^-32.9, 2^-63.7.
inline const Table kCos = {
    {-0x1p-1, 0x1.55554ap-5, -0x1.6c0c08p-10, 0x1.99d83cp-16},
    {-0x1p-1, 0x1.5555555555549p-5, -0x1.6c16c16c14babp-10,
     0x1.a01a019c1e188p-16, -0x1.27e4f79dd36dep-22, 0x1.1ee9a18685a5ap-29,
     -0x1.8f87af30752acp-37}};

/// asin(x) = x + x^3 P(x^2) for |x| <= 1/2.
/// Relative error: 2^-27.6, 2^-55.9.
inline const Table kAsin = {
    {0x1.5555c8p-3, 0x1.330206p-4, 0x1.747b74p-5, 0x1.8c4134p-6, 0x1.5959d6p-5},
    {0x1.555555555539p-3, 0x1.333333336e807p-4, 0x1.6db6db427acd7p-5,
     0x1.f1c72c38ca8afp-6, 0x1.6e89f4451d6fdp-6, 0x1.1c6be156ae78fp-6,
     0x1.c6fdc805c3506p-7, 0x1.8ec2d2340700fp-7, 0x1.abd0cee4d1b62p-8,
     0x1.3ff3abee0339fp-6, -0x1.09d19b2313bfcp-6, 0x1.056ce524617ecp-5}};

/// atan(x) = x + x^3 P(x^2) for |x| <= 1.
/// Relative error: 2^-25.8, 2^-57.6.
inline const Table kAtan = {
    {-0x1.5554dcp-2, 0x1.9978eep-3, -0x1.230abp-3, 0x1.b4dfdcp-4,
     -0x1.3553f6p-4, 0x1.61f768p-5, -0x1.0c243p-6, 0x1.7ec274p-9},
    {-0x1.5555555555526p-2,  0x1.99999999955bbp-3,  -0x1.249249237f75cp-3,
     0x1.c71c717fd62c8p-4,   -0x1.745d11aee38aep-4, 0x1.3b13669ed58f9p-4,
     -0x1.110e514a4f6d3p-4,  0x1.e1bba7f2ee033p-5,  -0x1.ae5e791bcd95ap-5,
     0x1.82daebe565c79p-5,   -0x1.59a43163655d6p-5, 0x1.2c2ebde2a28b8p-5,
     -0x1.e9fb32de98a58p-6,  0x1.683e21f62ebccp-6,  -0x1.c7923bc84f9c4p-7,
     0x1.d7bc77d097155p-8,   -0x1.7a3ce51d56f83p-9, 0x1.b3ff4a435c83fp-11,
     -0x1.3f3a131051b18p-13, 0x1.bbf37d97039cp-17}};

/// erf(x) = x + x P(x^2) for |x| <= 0.48 (f32) or 1 (f64).
/// Relative error: 2^-23.3, 2^-56.0.
inline const Table kErf = {
    {0x1.06eb9ap-3, -0x1.81236p-2, 0x1.ccda6ep-4, -0x1.92a86ep-6},
    {0x1.06eba8214db68p-3, -0x1.812746b0379b2p-2, 0x1.ce2f21a0408dp-4,
     -0x1.b82ce311ee02fp-6, 0x1.565bccf7e16c9p-8, -0x1.c02db0146db63p-11,
     0x1.f9a2b7505f02dp-14, -0x1.f4ca1ffef2d47p-17, 0x1.b97e411684ab3p-20,
     -0x1.5bfe63270aea1p-23, 0x1.d6e35940705e9p-27, -0x1.ab14389262d92p-31}};

/// erf(x) = 1 - exp2(P(x)) for 0.48 <= x <= 4.
/// Relative error: 2^-27.7.
inline const Table kErfTail = {{0x1.b8cf54p-15, -0x1.a0de98p+0, -0x1.d540acp-1,
                                -0x1.386f76p-3, 0x1.11d6b8p-5, -0x1.37ccecp-8,
                                0x1.527812p-12},
                               {}};

/// erf(x) = 1 - exp2(x P(x)) for x >= 0, where the error is relative to 1. P
/// falls for ever. Relative error: 2^-20.7.
inline const Table kErfRough = {{-0x1.a0bd56p+0, -0x1.d646d6p-1, -0x1.3077c6p-3,
                                 0x1.e4ce8cp-6, -0x1.81e72cp-9},
                                {}};

/// erfc(x) = exp(-x^2) P((x - 3) / (x + 3)) / (1 + 2x) for x >= 0.48, until it
/// underflows. Relative error: 2^-24.6, 2^-54.6.
inline const Table kErfc = {
    {0x1.40c522p+0, -0x1.15c07ep-3, -0x1.859d24p-5, 0x1.098288p-3,
     -0x1.e8a2f6p-4, 0x1.17da54p-4, -0x1.83d504p-6, 0x1.4392c6p-9,
     0x1.bf986p-10, -0x1.58d7c6p-11},
    {0x1.40c522d7e4987p+0,   -0x1.15c084bb9e8f3p-3,  -0x1.85a15c58aa256p-5,
     0x1.098366a5b46b8p-3,   -0x1.e88b803a4daa3p-4,  0x1.17ca2877f1969p-4,
     -0x1.8574c40a79539p-6,  0x1.4b884e4221f4dp-9,   0x1.ef1bdc64380d5p-10,
     -0x1.98db50a7720e8p-11, -0x1.b912172af5216p-14, 0x1.065a2a3dfc698p-13,
     0x1.4c0bf752a1c28p-18,  -0x1.51396aad89a36p-16, -0x1.8622694d3bbbfp-21,
     0x1.d1da99d3b7ca8p-19,  0x1.74a6c80df4efcp-22,  -0x1.4947b963a8e6p-21,
     -0x1.142a27bbd1394p-23, 0x1.a2d950c0cc606p-24,  0x1.0b072881f291bp-25,
     -0x1.5ce0e845fb20dp-27, -0x1.f4598d78e21adp-29}};

/// Terms that add up to ln(2).
inline const Table kLn2 = {{0x1.62e4p-1, 0x1.7f7d1cp-20},
                           {0x1.62e42fefa3p-1, 0x1.3de6af278ece6p-42}};

/// Terms that add up to log10(2).
inline const Table kLog10Of2 = {{0x1.344p-2, 0x1.3509f8p-18},
                                {0x1.34413509f7p-2, 0x1.3fde623e2566bp-43}};

/// Terms that add up to log2(e).
inline const Table kLog2E = {{0x1.715476p+0, 0x1.4ae0cp-26},
                             {0x1.71547652b82fep+0, 0x1.777d0ffda0d24p-56}};

/// Terms that add up to log10(e).
inline const Table kLog10E = {{0x1.bcb7b2p-2, -0x1.5b235ep-27},
                              {0x1.bcb7b1526e50ep-2, 0x1.95355baaafad3p-57}};

/// Terms that add up to 1/3.
inline const Table kThird = {{0x1.555556p-2, -0x1.555556p-27},
                             {0x1.5555555555555p-2, 0x1.5555555555555p-56}};

/// Terms that add up to pi / 2.
inline const Table kHalfPi = {
    {0x1.921fb6p+0, -0x1.777a5cp-25, -0x1.ee59dap-50},
    {0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54, -0x1.f1976b7ed8fbcp-110}};

/// The bits of 2 / pi after the binary point.
inline constexpr uint64_t kTwoOverPi[] = {
    0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041,
    0xfe5163abdebbc561, 0xb7246e3a424dd2e0, 0x06492eea09d1921c,
    0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41,
    0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f,
    0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
    0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08,
    0x56033046fc7b6bab};

} // namespace mlir::tile::formula

#endif // TILE_CONVERSION_MATHTOARITH_COEFFICIENTS_H
