"""What every layer needs: findings, the project's boundary, atomic files and YAML."""
