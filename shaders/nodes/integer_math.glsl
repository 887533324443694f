// Signed division is undefined for some operands, so these divide magnitudes. No divisor is zero.

uint magnitude(int x) { return uint(abs(x)); }

int divide_truncated(int a, int b) { return sign(a) * sign(b) * int(magnitude(a) / magnitude(b)); }

int divide_rounded(int a, int b) {
    return sign(a) * sign(b) * int((magnitude(a) + magnitude(b) / 2u) / magnitude(b));
}

int remainder_truncated(int a, int b) { return a - divide_truncated(a, b) * b; }

int divide_floored(int a, int b) {
    return divide_truncated(a, b) - int(sign(remainder_truncated(a, b)) == -sign(b));
}

int remainder_floored(int a, int b) { return a - divide_floored(a, b) * b; }
int divide_ceiled(int a, int b) { return divide_floored(a, b) + int(remainder_floored(a, b) != 0); }

int integer_power(int base, int exponent) {
    if (exponent < 0 && abs(base) != 1) return 0;
    int result = 1;
    for (uint bits = magnitude(exponent); bits != 0u; bits >>= 1) {
        if ((bits & 1u) != 0u) result *= base;
        base *= base;
    }
    return result;
}

int greatest_common_divisor(int a, int b) {
    uvec2 pair = uvec2(magnitude(a), magnitude(b));
    while (pair.y != 0u) pair = uvec2(pair.y, pair.x % pair.y);
    return int(pair.x);
}

int least_common_multiple(int a, int b) {
    return int(magnitude(a) / max(uint(greatest_common_divisor(a, b)), 1u) * magnitude(b));
}
