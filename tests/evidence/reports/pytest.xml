<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="1" failures="1" skipped="1" tests="6" time="0.062" timestamp="2026-12-25T08:40:53.618697+00:00"><testcase classname="" name="tests.test_broken" time="0.000"><error message="collection failure">ImportError while importing test module '/project/tests/test_broken.py'.
Hint: make sure your test modules/packages have valid Python names.
Traceback:
    return _bootstrap._gcd_import(name[level:], package, level)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
tests/test_broken.py:1: in &lt;module&gt;
    from shop import missing
E   ModuleNotFoundError: No module named 'shop'</error></testcase><testcase classname="tests.test_cart" name="test_total" time="0.001" /><testcase classname="tests.test_cart" name="test_shipping" time="0.001"><failure message="assert 0 == 7">&gt;   def test_shipping(): assert 0 == 7
                         ^^^^^^^^^^^^^
E   assert 0 == 7

tests/test_cart.py:3: AssertionError</failure></testcase><testcase classname="tests.test_cart" name="test_coupon" time="0.000"><skipped type="pytest.skip" message="later">/project/tests/test_cart.py:4: later</skipped></testcase><testcase classname="tests.test_cart.TestTax" name="test_rate[0]" time="0.000" /><testcase classname="tests.test_cart.TestTax" name="test_rate[0.2]" time="0.001" /></testsuite></testsuites>
