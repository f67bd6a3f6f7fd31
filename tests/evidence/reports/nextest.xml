<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="nextest-run" tests="2" failures="1" errors="0" uuid="a5764b12-6509-49ee-ad39-65a784b07265" timestamp="2026-12-25T08:40:58.840+00:00" time="0.149">
    <testsuite name="shop" tests="2" disabled="0" errors="0" failures="1">
        <testcase name="tests::total" classname="shop" timestamp="2026-12-25T08:40:58.840+00:00" time="0.006">
        </testcase>
        <testcase name="tests::shipping" classname="shop" timestamp="2026-12-25T08:40:58.840+00:00" time="0.145">
            <failure message="thread &apos;tests::shipping&apos; (7364) panicked at src/lib.rs:1:87" type="test failure with exit code 101">thread &apos;tests::shipping&apos; (7364) panicked at src/lib.rs:1:87:
assertion `left == right` failed
  left: 0
 right: 7
stack backtrace:
note: Some details are omitted, run with `RUST_BACKTRACE=full` for a verbose backtrace.</failure>
            <system-out>
running 1 test
test tests::shipping ... FAILED

failures:

failures:
    tests::shipping

test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 2 filtered out; finished in 0.13s

</system-out>
            <system-err>
thread &apos;tests::shipping&apos; (7364) panicked at src/lib.rs:1:87:
assertion `left == right` failed
  left: 0
 right: 7
stack backtrace:
note: Some details are omitted, run with `RUST_BACKTRACE=full` for a verbose backtrace.
</system-err>
        </testcase>
    </testsuite>
</testsuites>
