<?xml version="1.0" encoding="utf-8"?>
<testsuites>
	<testcase name="/project/test/broken.test.mjs" time="0.120504" classname="test" failure="test failed">
		<failure type="testCodeFailure" message="test failed">
[Error: test failed] { code: 'ERR_TEST_FAILURE', failureType: 'testCodeFailure', cause: 'test failed', exitCode: 1, signal: null }
		</failure>
	</testcase>
	<testsuite name="cart" time="0.003756" disabled="0" errors="0" tests="3" failures="1" skipped="1">
		<testcase name="total" time="0.000925" classname="test"/>
		<testcase name="shipping" time="0.001219" classname="test" failure="0 == 7">
			<failure type="testCodeFailure" message="0 == 7">
Error [ERR_TEST_FAILURE]: 0 == 7
  code: 'ERR_TEST_FAILURE',
  failureType: 'testCodeFailure',
  cause: AssertionError [ERR_ASSERTION]: 0 == 7
    generatedMessage: true,
    code: 'ERR_ASSERTION',
    actual: 0,
    expected: 7,
    operator: '=='
  }
}
			</failure>
		</testcase>
		<testcase name="coupon" time="0.000160" classname="test">
			<skipped type="skipped" message="true"/>
		</testcase>
	</testsuite>
	<testcase name="rate" time="0.000228" classname="test"/>
	<testcase name="todo" time="0.000226" classname="test" failure="1 == 2">
		<skipped type="todo" message="true"/>
		<failure type="testCodeFailure" message="1 == 2">
[Error [ERR_TEST_FAILURE]: 1 == 2] {
  code: 'ERR_TEST_FAILURE',
  failureType: 'testCodeFailure',
  cause: AssertionError [ERR_ASSERTION]: 1 == 2
    generatedMessage: true,
    code: 'ERR_ASSERTION',
    actual: 1,
    expected: 2,
    operator: '=='
  }
}
		</failure>
	</testcase>
	<testcase name="/project/test/empty.test.mjs" time="0.087293" classname="test"/>
	<!-- tests 7 -->
	<!-- suites 1 -->
	<!-- pass 3 -->
	<!-- fail 2 -->
	<!-- cancelled 0 -->
	<!-- skipped 1 -->
	<!-- todo 1 -->
	<!-- duration_ms 342.532186 -->
</testsuites>
