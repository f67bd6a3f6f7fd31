<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="jest tests" tests="4" failures="1" errors="0" time="0.618">
  <testsuite name="cart" errors="0" failures="1" skipped="1" timestamp="2026-12-25T08:40:57" time="0.346" tests="4">
    <testcase classname="cart total" name="cart total" time="0.003">
    </testcase>
    <testcase classname="cart shipping" name="cart shipping" time="0.003">
      <failure>assert.equal(received, expected)

Expected value to be equal to:
  7
Received:
  0</failure>
    </testcase>
    <testcase classname="cart coupon" name="cart coupon" time="0">
      <skipped/>
    </testcase>
    <testcase classname=" rate" name=" rate" time="0.001">
    </testcase>
  </testsuite>
</testsuites>
