%c = arith.constant ${wg / sg} : index // ${left alone}
vector<${ceildiv(m, wg)}x${min(n, 16) % 5 + floordiv(-m, 7)}xf16>
${wg >= sg && !(m == 3) ? max(2^3, 1) : n * n}
