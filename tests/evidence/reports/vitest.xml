<?xml version="1.0" encoding="UTF-8" ?>
<testsuites name="vitest tests" tests="5" failures="2" errors="0" time="0.013864443">
    <testsuite name="t/broken.test.mjs" timestamp="2026-12-25T08:40:56.129Z" tests="1" failures="1" errors="0" skipped="0" time="0">
        <testcase classname="t/broken.test.mjs" name="t/broken.test.mjs" time="0">
            <failure message="Cannot find module &apos;../missing.mjs&apos; imported from &apos;/project/t/broken.test.mjs&apos;" type="Error">
Error: Cannot find module &apos;../missing.mjs&apos; imported from &apos;/project/t/broken.test.mjs&apos;
 ❯ t/broken.test.mjs:1:1

⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯
Serialized Error: { code: &apos;ERR_MODULE_NOT_FOUND&apos; }
Caused by: Error: Failed to load url ../missing.mjs (resolved id: ../missing.mjs) in /project/t/broken.test.mjs. Does the file exist?
 ❯ loadAndTransform node_modules/vite/dist/node/chunks/config.js:22907:33
            </failure>
        </testcase>
    </testsuite>
    <testsuite name="t/cart.test.mjs" timestamp="2026-12-25T08:40:56.138Z" tests="4" failures="1" errors="0" skipped="1" time="0.013864443">
        <testcase classname="t/cart.test.mjs" name="cart &gt; total" time="0.001509436">
        </testcase>
        <testcase classname="t/cart.test.mjs" name="cart &gt; shipping" time="0.01003339">
            <failure message="0 == 7" type="AssertionError">
AssertionError: 0 == 7

- Expected
+ Received

- 7
+ 0

 ❯ t/cart.test.mjs:3:33
            </failure>
        </testcase>
        <testcase classname="t/cart.test.mjs" name="cart &gt; coupon" time="0">
            <skipped/>
        </testcase>
        <testcase classname="t/cart.test.mjs" name="rate" time="0.00042683">
        </testcase>
    </testsuite>
</testsuites>
