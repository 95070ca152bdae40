package shape

import (
	stdjson "encoding/json"
	"math"
	"strconv"
	"strings"
)

// decimal is a number's exact value, digits × 10^exponent, without its sign.
// The digits neither start nor end with 0, so equal numbers have equal decimals.
type decimal struct {
	digits   string
	exponent int
}

// decimalOf takes a valid JSON number.
func decimalOf(number string) decimal {
	var d decimal
	if i := strings.IndexAny(number, "eE"); i >= 0 {
		exponent, _ := strconv.ParseInt(number[i+1:], 10, 32) // out of range is clamped
		number, d.exponent = number[:i], int(exponent)
	}
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(number, "-"), ".")
	digits := strings.TrimLeft(whole+fraction, "0")
	d.digits = strings.TrimRight(digits, "0")
	if d.digits == "" {
		return decimal{}
	}
	d.exponent += len(digits) - len(d.digits) - len(fraction)
	return d
}

// SameNumber reports whether two valid JSON numbers have exactly the same value.
func SameNumber(a, b string) bool {
	if a == b {
		return true
	}
	x, y := decimalOf(a), decimalOf(b)
	sameSign := x.digits == "" || (a[0] == '-') == (b[0] == '-')
	const exact = 1 << 30 // a larger exponent may have been clamped
	return x == y && sameSign && -exact < x.exponent && x.exponent < exact
}

// isPlainInteger takes a valid JSON number.
func isPlainInteger(number string) bool {
	for i := range len(number) {
		if number[i] == '.' || number[i] > '9' {
			return false
		}
	}
	return true
}

// plainInteger respells a number such as 1e+17 or 5.0 in digits alone. It
// returns "" for a fraction, and for a number far beyond 64 bits.
func plainInteger(number string) string {
	if isPlainInteger(number) && number != "-0" {
		return number
	}
	const maxDigits = 20
	d := decimalOf(number)
	switch {
	case d.digits == "":
		return "0"
	case d.exponent < 0 || len(d.digits)+d.exponent > maxDigits:
		return ""
	case number[0] == '-':
		d.digits = "-" + d.digits
	}
	return d.digits + strings.Repeat("0", d.exponent)
}

// spells reports whether number is a way to write f, to however many digits.
func spells(number string, f float64, bits int) bool {
	safe := 15 // digits that every float64 in the normal range keeps
	if bits == 32 {
		safe = 6
	}
	if len(number) <= safe && !strings.ContainsAny(number, "eE") {
		return true
	}
	if math.IsInf(f, 0) {
		return false
	}
	const mostDigits = 800 // more than any float has
	d := decimalOf(number)
	return d == decimalOf(strconv.FormatFloat(f, 'e', -1, bits)) ||
		len(d.digits) < mostDigits && d == decimalOf(strconv.FormatFloat(f, 'e', len(d.digits)-1, bits))
}

// parseFloat reads a valid JSON number. It does not fit if it is out of range, or an integer that would be rounded.
func parseFloat(number string, bits int) (f float64, fits bool) {
	f, err := strconv.ParseFloat(number, bits)
	return f, err == nil && (!isPlainInteger(number) || spells(number, f, bits))
}

// untypedNumber picks the Go type that holds a number unchanged. Roblox writes
// large integers with an exponent; floats are written here with a point alone,
// until they are beyond 64-bit integers.
func untypedNumber(number string) any {
	if isPlainInteger(number) || strings.ContainsAny(number, "eE") {
		digits := plainInteger(number)
		if i, err := strconv.ParseInt(digits, 10, 64); err == nil {
			return i
		}
		if u, err := strconv.ParseUint(digits, 10, 64); err == nil {
			return u
		}
	}
	if f, _ := strconv.ParseFloat(number, 64); !isPlainInteger(number) && spells(number, f, 64) {
		return f
	}
	return stdjson.Number(strings.Clone(number))
}

// nonFinite reads the v of Roblox's {"m":null,"t":"numeric","v":"nan"}.
func nonFinite(object map[string]any) (float64, bool) {
	if !isRobloxValue(object, "numeric") {
		return 0, false
	}
	v, _ := object["v"].(string)
	f, err := strconv.ParseFloat(v, 64)
	return f, err == nil && !isFinite(f)
}

// isRobloxValue recognises an object that stands for a value JSON lacks.
func isRobloxValue(object map[string]any, kind string) bool {
	m, hasM := object["m"]
	t, _ := object["t"].(string)
	return len(object) == 3 && hasM && m == nil && t == kind
}

// appendFloat spells a finite number as encoding/json does: in plain digits from
// 1e-6 up to 1e21, and otherwise with an exponent that has no leading zero.
func appendFloat(out []byte, f float64, bits int) []byte {
	smallest, largest := 1e-6, 1e21
	if bits == 32 {
		smallest, largest = float64(float32(smallest)), float64(float32(largest))
	}
	if size := math.Abs(f); size == 0 || smallest <= size && size < largest {
		return strconv.AppendFloat(out, f, 'f', -1, bits)
	}
	out = strconv.AppendFloat(out, f, 'e', -1, bits)
	if last := len(out) - 1; string(out[last-3:last]) == "e-0" {
		return append(out[:last-1], out[last])
	}
	return out
}
