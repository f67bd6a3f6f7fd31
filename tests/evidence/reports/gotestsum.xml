<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="5" failures="2" errors="0" time="48.231464">
	<testsuite tests="0" failures="0" time="0.000000" name="" timestamp="2026-12-25T08:57:36Z">
		<properties>
			<property name="go.version" value="go1.26.3 linux/amd64"></property>
		</properties>
	</testsuite>
	<testsuite tests="0" failures="0" time="0.007000" name="example.com/shop/broken" timestamp="2026-12-25T08:57:36Z">
		<properties>
			<property name="go.version" value="go1.26.3 linux/amd64"></property>
		</properties>
		<testcase classname="" name="TestMain" time="0.000000">
			<failure message="Failed" type="">FAIL&#x9;example.com/shop/broken [build failed]&#xA;</failure>
		</testcase>
	</testsuite>
	<testsuite tests="5" failures="1" time="0.013000" name="example.com/shop/cart" timestamp="2026-12-25T08:57:36Z">
		<properties>
			<property name="go.version" value="go1.26.3 linux/amd64"></property>
		</properties>
		<testcase classname="example.com/shop/cart" name="TestShipping" time="0.000000">
			<failure message="Failed" type="">=== RUN   TestShipping&#xA;    cart_test.go:4: got 0, want 7&#xA;--- FAIL: TestShipping (0.00s)&#xA;</failure>
		</testcase>
		<testcase classname="example.com/shop/cart" name="TestCoupon" time="0.000000">
			<skipped message="=== RUN   TestCoupon&#xA;    cart_test.go:5: later&#xA;--- SKIP: TestCoupon (0.00s)&#xA;"></skipped>
		</testcase>
		<testcase classname="example.com/shop/cart" name="TestTotal" time="0.000000"></testcase>
		<testcase classname="example.com/shop/cart" name="TestRate/zero" time="0.000000"></testcase>
		<testcase classname="example.com/shop/cart" name="TestRate" time="0.000000"></testcase>
	</testsuite>
</testsuites>
