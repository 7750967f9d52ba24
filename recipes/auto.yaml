extends: li
