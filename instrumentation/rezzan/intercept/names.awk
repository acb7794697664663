# Reads what nm says of the runtime's objects, and writes a linker script.

/:$/ { is_unchecked = /unchecked\.c\.o:$/ }

$3 ~ /^__interceptor_/ {
  if (!is_unchecked) has_own[substr($3, length("__interceptor_") + 1)] = 1
  next
}

$2 == "W" && $3 !~ /^(_Z|__(rezzan|asan|lsan|sanitizer|wrap)_)/ {
  if ($3 in is_defined) {
    print "error: two files of the runtime define " $3 > "/dev/stderr"
    exit 1
  }
  is_defined[$3] = 1
  names[count++] = $3
}

END {
  for (i = 0; i < count; i++)
    if (!(names[i] in has_own)) print "__interceptor_" names[i] " = " names[i] ";"
}
