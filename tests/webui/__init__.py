"""A package, so that its browser ends before other tests run: Playwright keeps an event loop."""
