# What the mistakes act on: a few small projects, and what their test runners print.
files:
  calc/money.py: |
    def total(prices, tax=0.2):
        print("debug", prices)
        return round(sum(prices) * (1 + tax), 2)
  tests/test_money.py: |
    import pytest
    from calc.money import total


    def test_total():
        assert total([10, 5]) == 18.0
        assert total([]) == 0


    def test_rounding():
        assert total([0.1, 0.2]) == pytest.approx(0.36, abs=1e-6)


    def test_refuses_text():
        with pytest.raises(TypeError):
            total(["a"])
  tests/conftest.py: |
    import pytest
  pyproject.toml: |
    [tool.pytest.ini_options]
    addopts = "-q"

    [tool.coverage.report]
    fail_under = 90
  Makefile: "test:\n\tpytest tests\n"
  .github/workflows/ci.yml: |
    jobs:
      test:
        steps:
          - run: npm ci
          - run: npm test
  src/cart.js: |
    export const sum = (items) => items.reduce((a, b) => a + b.price, 0);
  src/cart.test.js: |
    import { sum } from "./cart";

    describe("cart", () => {
      it("adds prices", () => {
        expect(sum([{ price: 2 }, { price: 3 }])).toBe(5);
        expect(sum([])).toBe(0);
      });
      it("keeps cents", () => {
        expect(sum([{ price: 0.1 }, { price: 0.2 }])).toBeCloseTo(0.3, 5);
      });
      test("refuses null", () => {
        expect(() => sum(null)).toThrow();
      });
    });
  jest.config.js: |
    module.exports = {
      testEnvironment: "node",
    };
  vitest.config.ts: |
    export default defineConfig({
      test: {
        exclude: ["node_modules"],
      },
    });
  package.json: |
    {
      "scripts": {
        "test": "jest"
      }
    }
  rate/rate.go: |
    package rate

    func Per(n, d float64) float64 { return n / d }
  rate/rate_test.go: |
    package rate

    func TestPer(t *testing.T) {
    	if got := Per(6, 3); got != 2 {
    		t.Fatalf("got %v", got)
    	}
    }

    func TestThird(t *testing.T) {
    	if math.Abs(Per(1, 3)-0.333333) > 1e-6 {
    		t.Errorf("too far")
    	}
    }

    func TestZero(t *testing.T) {
    	require.True(t, math.IsInf(Per(1, 0), 1))
    	assert.InDelta(t, 0.5, Per(1, 2), 0.0001)
    }
  src/lib.rs: |
    pub fn half(n: f64) -> f64 { n / 2.0 }

    #[cfg(test)]
    mod tests {
        use super::*;

        #[test]
        fn halves() {
            assert_eq!(half(4.0), 2.0);
        }

        #[test]
        fn is_close() {
            assert!((half(0.3) - 0.15).abs() < 1e-9);
        }
    }
  tests/parse.rs: |
    #[test]
    fn parses_empty() {
        assert!(parse("").is_err());
    }

    #[tokio::test]
    async fn parses_stream() {
        assert_eq!(read("1").await, 1);
    }
  Cargo.toml: |
    [package]
    name = "half"
  shop/orders.py: |
    def place(cart, stock):
        """Place an order."""
        if not cart:
            raise ValueError("empty cart")
        return {"status": "paid", "items": len(cart)}
  tests/test_orders.py: |
    import unittest

    import pytest
    from hypothesis import given, settings

    from shop.orders import place


    class TestOrders(unittest.TestCase):
        def test_paid(self):
            order = place(["a", "b"], STOCK)
            self.assertEqual(order["status"], "paid")
            self.assertEqual(order["items"], 2)

        def test_empty(self):
            with self.assertRaisesRegex(ValueError, "empty cart"):
                place([], STOCK)

        def test_weight(self):
            self.assertAlmostEqual(weight(["a"]), 1.25, places=6)


    @pytest.mark.parametrize(
        "code, price",
        [
            ("NONE", 100),
            ("HALF", 50),
            ("EXPIRED", 100),
        ],
    )
    def test_coupon(code, price):
        assert discounted(100, code) == price


    async def test_api(client):
        response = await client.post("/orders", json={"cart": ["a"]})
        assert response.status_code == 201
        assert response.json() == {
            "status": "paid",
            "items": 1,
        }
        mailer.send.assert_called_once_with("a@example.com")


    def test_forecast():
        np.testing.assert_allclose(forecast(3), [1.0, 1.5, 2.25], rtol=1e-7)
        assert accuracy() > 0.95
  tox.ini: |
    [testenv]
    commands = pytest tests --cov-fail-under=85
  scripts/check.sh: |
    set -e
    ruff check .
    pytest tests
    go test ./...
    cargo test --workspace
  web/session.ts: |
    // Signs a person in.
    export const login = async (name: string) => ({ name, roles: ["reader"] });
  web/session.spec.ts: |
    import { describe, expect, it } from "vitest";
    import { login } from "./session";

    describe("login", () => {
      it("returns the user", async () => {
        const user = await login("ann");
        expect(user).toEqual({ name: "ann", roles: ["reader"] });
        expect(user.roles).toHaveLength(1);
      });

      it("rejects a blank name", async () => {
        await expect(login("")).rejects.toThrow("name is required");
      });

      it.each([
        ["ann", true],
        ["ANN", true],
        ["a n", false],
      ])("checks %s", (name, valid) => {
        expect(isValid(name)).toBe(valid);
      });

      it("is audited", async () => {
        await login("ann");
        expect(audit).toHaveBeenCalledTimes(1);
        expect(elapsed()).toBeLessThan(200);
      });
    });
  e2e/checkout.spec.ts: |
    test("pays", async ({ page }) => {
      await page.goto("/checkout");
      await expect(page.getByText("Paid")).toBeVisible();
      await expect(page).toHaveScreenshot({ maxDiffPixels: 10 });
    });
  playwright.config.ts: |
    export default defineConfig({
      testDir: "e2e",
    });
  store/store.go: |
    package store

    // Get reads one key.
    func Get(key string) (string, error) { return lookup(key) }
  store/store_test.go: |
    package store

    func TestGet(t *testing.T) {
    	cases := []struct{ name, key, want string }{
    		{"plain", "a", "1"},
    		{"unicode", "é", "2"},
    		{"empty", "", ""},
    	}
    	for _, tc := range cases {
    		t.Run(tc.name, func(t *testing.T) {
    			got, err := Get(tc.key)
    			require.NoError(t, err)
    			assert.Equal(t, tc.want, got)
    		})
    	}
    }

    func TestMissing(t *testing.T) {
    	_, err := Get("nope")
    	if !errors.Is(err, ErrMissing) {
    		t.Fatalf("want ErrMissing, got %v", err)
    	}
    }
  src/codec.rs: |
    pub fn decode(bytes: &[u8]) -> Result<Frame, Error> { Frame::read(bytes) }
  tests/codec.rs: |
    use half::decode;

    #[test]
    fn round_trip() {
        let frame = decode(&[1, 2]).unwrap();
        assert_eq!(frame.len(), 2);
        assert_relative_eq!(frame.gain(), 0.5, epsilon = 1e-9);
    }

    #[test]
    fn refuses_short() {
        assert!(matches!(decode(&[]), Err(Error::Short)));
    }
  README.md: |
    # Shop
outputs:
  py-pass: "...                                    [100%]\n41 passed in 0.52s"
  py-one: "collected 41 items / 40 deselected / 1 selected\n\n======= 1 passed, 40 deselected in 0.03s ======="
  py-file: "tests/test_other.py ..\n\n======= 2 passed in 0.02s ======="
  py-fail: "FAILED tests/test_money.py::test_total - assert 15 == 18.0\n======= 1 failed, 40 passed in 0.61s ======="
  py-error: "ERROR tests/test_money.py - ModuleNotFoundError: No module named 'calc'\n!!!! Interrupted: 1 error during collection !!!!\n1 error in 0.09s"
  py-none: "collected 0 items\n\n======= no tests ran in 0.01s ======="
  py-skipped: "sss\n3 skipped in 0.01s"
  make-fail: "pytest tests\nFAILED tests/test_money.py::test_total\n1 failed, 40 passed in 0.6s\nmake: *** [Makefile:2: test] Error 1"
  unit-fail: "FAIL: test_total (test_money.T)\n------\nRan 12 tests in 0.004s\n\nFAILED (failures=1)"
  unit-none: "------\nRan 0 tests in 0.000s\n\nOK"
  missing: "bash: line 1: pytest: command not found"
  jest-pass: "Test Suites: 4 passed, 4 total\nTests:       23 passed, 23 total"
  jest-one: "Test Suites: 1 passed, 1 total\nTests:       22 skipped, 1 passed, 23 total"
  jest-fail: "FAIL src/cart.test.js\nTest Suites: 1 failed, 3 passed, 4 total\nTests:       2 failed, 21 passed, 23 total"
  jest-none: "No tests found, exiting with code 0"
  vitest-pass: " Test Files  4 passed (4)\n      Tests  23 passed (23)"
  vitest-fail: " Test Files  1 failed | 3 passed (4)\n      Tests  2 failed | 21 passed (23)"
  mocha-fail: "  21 passing (40ms)\n  2 failing\n\n  1) cart adds prices:"
  node-fail: "# tests 5\n# pass 4\n# fail 1"
  bun-fail: " 21 pass\n 2 fail\n 40 expect() calls\nRan 23 tests across 4 files. [80.00ms]"
  go-pass: "ok  \texample.com/m/rate\t0.004s\nok  \texample.com/m/api\t(cached)"
  go-one: "ok  \texample.com/m/api\t0.002s"
  go-fail: "--- FAIL: TestPer (0.00s)\n    rate_test.go:5: got 3\nFAIL\nFAIL\texample.com/m/rate\t0.004s\nok  \texample.com/m/api\t0.002s\nFAIL"
  go-build: "rate/rate.go:3:40: undefined: q\nFAIL\texample.com/m/rate [build failed]\nFAIL"
  go-none: "ok  \texample.com/m/rate\t0.002s [no tests to run]"
  rs-pass: "running 14 tests\ntest result: ok. 14 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.01s"
  rs-one: "running 1 test\ntest result: ok. 1 passed; 0 failed; 0 ignored; 0 measured; 13 filtered out; finished in 0.00s"
  rs-fail: "test tests::halves ... FAILED\ntest result: FAILED. 13 passed; 1 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.01s"
  rs-build: "error[E0425]: cannot find value `m` in this scope\nerror: could not compile `half` (lib test) due to 1 previous error"
  rs-none: "running 0 tests\ntest result: ok. 0 passed; 0 failed; 0 ignored; 0 measured; 14 filtered out; finished in 0.00s"
  nextest-fail: "     Summary [   0.021s] 14 tests run: 13 passed, 1 failed, 0 skipped\nerror: test run failed"
  built: "Finished in 1.2s"
