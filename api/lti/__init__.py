"""The parts of LTI 1.3 that a browser passes through. The routes are in `api.routes.lti`."""
