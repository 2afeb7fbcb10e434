agent:
  module: desk
  function: answer
